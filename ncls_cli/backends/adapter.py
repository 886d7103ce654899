"""The generator for any other sequence-to-sequence checkpoint, on transformers' own `generate`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch.nn import functional as F

from ncls_cli.backends.batching import Losses, plan_batches, settle, translation_limit
from ncls_cli.backends.generator import Finished, Hypothesis, distinct
from ncls_cli.model.pretrained import Checkpoint, Job
from ncls_cli.model.pretrained_tokenizer import TextEncoder
from ncls_cli.model.search_options import SearchOptions
from ncls_cli.text.languages import fill_prompt
from ncls_cli.text.script import detect_script, script_of

_LISTED_SCORES = 2**28  # floats that one batch may hold for --nbest
# Few on a CPU, because generate works on a whole batch until its longest output ends.
_CPU_BEAMS, _GPU_BEAMS = 16, 256


class AdapterGenerator:
    def __init__(self, checkpoint: Checkpoint, jobs: Sequence[Job], batch_size: int | None) -> None:
        """With several jobs, the script of each text picks one."""
        self._checkpoint = checkpoint
        self._encode = TextEncoder(checkpoint.tokenizer)
        self._jobs = {script_of(job.source_lang): job for job in jobs}
        self._frames = {job: checkpoint.frame(job) for job in jobs}
        self._batch_size = batch_size
        self._losses = Losses()

    def generate(
        self, texts: Sequence[str], options: SearchOptions, count: int = 1
    ) -> Iterator[Finished]:
        checkpoint, tokenizer = self._checkpoint, self._checkpoint.tokenizer
        for job, sources in self._sources(texts).items():
            frame, own = self._frames[job], self._task_settings(job)
            search = settle(options, checkpoint.search_defaults(frame, own), count)
            on_gpu, size = checkpoint.network.device.type == "cuda", self._batch_size
            assert search.beam and search.max_length
            if count > 1 and not size:  # generate keeps every step's distribution to score a list
                size = max(1, _LISTED_SCORES // (search.beam * search.max_length * len(tokenizer)))
            usual = max(1, (_GPU_BEAMS if on_gpu else _CPU_BEAMS) // search.beam)
            bounded = job.kind == "mt" and options.max_length is None
            for places in plan_batches(sources, size, usual):
                batch = [sources[place] for place in places]
                limits = [
                    translation_limit(len(source), search) if bounded else search.max_length
                    for source in batch
                ]
                found = self._search(batch, limits, frame.start, search, own, count)
                yield dict(zip(places, found, strict=True))

    @torch.no_grad()
    def log_probabilities(self, texts: Sequence[str], outputs: Sequence[str]) -> list[float]:
        network, tokenizer = self._checkpoint.network, self._checkpoint.tokenizer
        encode = TextEncoder(tokenizer, "target")
        found = {}
        for job, sources in self._sources(texts).items():
            start = self._frames[job].start
            limit = self._checkpoint.positions - len(start)
            for place, source in sources.items():
                target = self._losses.fit_scored(encode(outputs[place], limit), limit)
                inputs, tokens = (
                    torch.tensor([ids], device=network.device)
                    for ids in (source, [*start, *target, tokenizer.eos_token_id])
                )
                logits = network(inputs, decoder_input_ids=tokens[:, :-1], use_cache=False).logits
                scores, labels = logits[0, len(start) - 1 :].float(), tokens[0, len(start) :]
                found[place] = -F.cross_entropy(scores, labels, reduction="sum").item()
        return [found[place] for place in range(len(texts))]

    def fits(self, text: str) -> bool:
        limit = self._checkpoint.source_limit(self._frames[self._job(text)])
        return len(self._encode(text, limit)) <= limit

    def report_losses(self) -> None:
        self._losses.report()

    def _job(self, text: str) -> Job:
        return self._jobs.get(detect_script(text) or "", next(iter(self._jobs.values())))

    def _sources(self, texts: Sequence[str]) -> dict[Job, dict[int, list[int]]]:
        """The encoder's inputs, by job and then by place."""
        sources: dict[Job, dict[int, list[int]]] = defaultdict(dict)
        unknown = self._checkpoint.tokenizer.unk_token_id
        for place, text in enumerate(texts):
            job = self._job(text)
            frame = self._frames[job]
            limit = self._checkpoint.source_limit(frame)
            ids = self._losses.fit(self._encode(text, limit), limit, unknown)
            sources[job][place] = [*frame.source_start, *ids, *frame.source_end]
        return sources

    def _task_settings(self, job: Job) -> dict[str, Any]:
        """T5 keeps its search defaults under the prefix of each task that it knows."""
        prompt = fill_prompt(job.prompt or "", job.source_lang, job.target_lang).strip()
        tasks = getattr(self._checkpoint.network.config, "task_specific_params", None) or {}
        return next((t for t in tasks.values() if t.get("prefix", "?").strip() == prompt), {})

    @torch.no_grad()
    def _search(
        self,
        sources: list[list[int]],
        limits: list[int],
        start: list[int],
        search: SearchOptions,
        own: dict[str, Any],
        count: int,
    ) -> list[list[Hypothesis]]:
        network, tokenizer = self._checkpoint.network, self._checkpoint.tokenizer
        generation = self._checkpoint.generation
        assert search.beam and search.min_length is not None
        forced_end = generation.forced_eos_token_id is not None
        returned = search.beam if count > 1 else 1
        settings: dict[str, Any] = {
            "decoder_start_token_id": start[0],
            "forced_bos_token_id": start[1] if len(start) > 1 else None,
            "num_beams": search.beam,
            "num_return_sequences": returned,
            "min_new_tokens": search.min_length + len(start) - 1,
            "max_new_tokens": max(limits) + len(start) - 1 + forced_end,
            "no_repeat_ngram_size": search.no_repeat_ngram,
            "do_sample": False,
        }
        if search.beam > 1:
            settings["length_penalty"] = search.length_penalty
            settings["early_stopping"] = (
                own.get("early_stopping", generation.early_stopping) or False
            )
        inputs = tokenizer.pad({"input_ids": sources}, return_tensors="pt").to(network.device)
        output = network.generate(
            **inputs, **settings, return_dict_in_generate=True, output_scores=count > 1
        )
        rows = output.sequences[:, len(start) :].tolist()
        sequences = [row[: limits[place // returned]] for place, row in enumerate(rows)]
        end = tokenizer.eos_token_id
        self._losses.cut(sum(end not in row for row in sequences[::returned]))
        texts = tokenizer.batch_decode(sequences, skip_special_tokens=True)
        scores = output.sequences_scores.tolist() if count > 1 else [0.0] * len(texts)
        lengths = [[*row, end].index(end) for row in sequences]
        results = []
        for first in range(0, len(rows), returned):
            listed = range(first, first + returned)
            # generate does not tell when it stopped, which is no sooner than its longest output.
            cost = 1 + search.beam * max(lengths[i] for i in listed)
            found = (
                Hypothesis(texts[i].strip(), scores[i], {"length": lengths[i]}, cost)
                for i in listed
            )
            results.append(distinct(found, count))
        return results
