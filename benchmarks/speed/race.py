"""Every engine on one model and one file of inputs."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

from benchmarks.speed.common import FOLDER, GPU, PRECISIONS, SCALE, decode, save
from benchmarks.speed.models import save_ctranslate2
from benchmarks.speed.process import CORES
from ncls_cli.jsonl import Record
from ncls_cli.model.pretrained.hub import read_tokenizer

Engine = Callable[[], Record]

# What holds ncls, torch, CTranslate2 and the two libraries behind it to older instructions.
CEILINGS = {
    "avx2": {
        **{"NCLS_KERNELS": "avx2", "ATEN_CPU_CAPABILITY": "avx2", "CT2_FORCE_CPU_ISA": "AVX2"},
        **{"MKL_ENABLE_INSTRUCTIONS": "AVX2", "ONEDNN_MAX_CPU_ISA": "AVX2"},
    },
    "avx512_vnni": {
        "NCLS_KERNELS": "avx512_vnni",
        **{"MKL_ENABLE_INSTRUCTIONS": "AVX512_E1", "ONEDNN_MAX_CPU_ISA": "AVX512_CORE_VNNI"},
    },
}
_CTRANSLATE2_BACKENDS = {
    "MKL": {"CT2_USE_MKL": "1", "CT2_PACKED_GEMM": "0"},
    "packed MKL": {"CT2_USE_MKL": "1", "CT2_PACKED_GEMM": "1"},
    "oneDNN": {"CT2_USE_MKL": "0"},
}


@dataclass
class Race:
    name: str
    ours: object
    theirs: str
    texts: list[str]
    length: int | None  # of every output, or None for the model's own settings
    ceiling: str = ""  # one of CEILINGS
    one_at_a_time: bool = False

    def __post_init__(self) -> None:
        tokenizer = read_tokenizer(self.theirs)
        ids = tokenizer(self.texts, truncation=True, max_length=1024)["input_ids"]
        pairs = zip(self.texts, map(tokenizer.convert_ids_to_tokens, ids), strict=True)
        records = ({"text": text, "tokens": tokens} for text, tokens in pairs)
        path = save(FOLDER / self.name / "inputs.jsonl", records)
        self._environment = CEILINGS.get(self.ceiling, {})
        self._inputs: Record = {"inputs": path, "length": self.length, "count": len(self.texts)}
        if self.one_at_a_time:
            self._inputs["window"] = 1

    def run(self, repeats: int) -> None:
        in_full = not (self.ceiling or self.one_at_a_time)
        engines = {"transformers fp32": self._transformers} if in_full else {}
        if find_spec("ctranslate2"):
            engines |= self._fastest_ctranslate2()
        peers = list(engines)
        for precision in PRECISIONS if in_full else PRECISIONS[-1:]:
            settings = {"model": self.ours, "precision": precision, **self._inputs}
            engines[f"ncls {precision}"] = partial(decode, "ncls", self._environment, **settings)
        # In turns, so that a slow minute falls on all alike.
        rounds = [{name: engine() for name, engine in engines.items()} for _ in range(repeats)]
        speeds = {name: max(each[name]["speed"] for each in rounds) for name in engines}
        title = [self.name, self.ceiling, "one at a time" if self.one_at_a_time else ""]
        ratios = "".join(f"over {peer.split()[0].strip(',')}, " for peer in peers)
        print(f"\n{', '.join(filter(None, title))}: documents/s, {ratios}start-up, memory")
        for name, speed in speeds.items():
            print(
                f"  {name:52} {speed:8.2f}",
                *(f"{speed / speeds[peer]:6.2f}x" for peer in peers),
                f"{min(each[name]['start_up'] for each in rounds):5.1f} s",
                f"{max(each[name]['megabytes'] for each in rounds):6.0f} MB",
            )

    def _transformers(self) -> Record:
        batch = min(len(self.texts), 16 * SCALE if self.length else 4)
        inputs = self._inputs | {"count": batch}
        return decode("transformers", model=self.theirs, batch=batch, **inputs)

    def _fastest_ctranslate2(self) -> dict[str, Engine]:
        """Among its matrix libraries, and then among workers and batch sizes."""
        precision = "float16" if GPU else "int8"
        if not (model := FOLDER / self.name / f"ctranslate2-{precision}").exists():
            save_ctranslate2(self.theirs, model, precision)

        def run(backend: str, workers: int, batch: int, count: int = len(self.texts)) -> Record:
            environment = self._environment | _CTRANSLATE2_BACKENDS.get(backend, {})
            settings = self._inputs | {"count": count, "workers": workers, "batch": batch}
            return decode("ctranslate2", environment, model=model, **settings)

        def trial(backend: str, workers: int, batch: int) -> float:
            count = len(self.texts) // 2 if self.one_at_a_time else workers * batch
            return run(backend, workers, batch, count)["speed"]

        layouts = self._layouts()
        backend = "CUDA"
        if "CT2_USE_MKL" in os.environ:  # on AMD, MKL takes minutes to lose its trials
            backend = f"CT2_USE_MKL={os.environ['CT2_USE_MKL']}"
        elif not GPU:
            backend = max(_CTRANSLATE2_BACKENDS, key=lambda name: trial(name, *layouts[-1]))
        layout = max(layouts, key=lambda each: trial(backend, *each)) if layouts[1:] else layouts[0]
        name = "CTranslate2, {}, {} workers, batches of {}".format(backend, *layout)
        return {name: partial(run, backend, *layout)}

    def _layouts(self) -> list[tuple[int, int]]:
        """Workers and batch sizes. The last is likely to be good."""
        if self.one_at_a_time:
            return [(1, 1)]
        workers = [1] if GPU else [n for n in (1, 2, 4, 8, 16) if CORES / 4 <= n <= CORES]
        batches = (64, 1024, 256) if GPU else (8, 32, 16) if self.length else (1, 4)
        return [(n, batch) for n in workers for batch in batches if n * batch <= len(self.texts)]
