"""One engine decoding one file of texts, at beam 4. Run by `process.measure`."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.speed.process import CORES, answer
from ncls_cli.jsonl import Record

# From records with a "text" and its "tokens" to outputs, each a text or a list of tokens.
Engine = Callable[[list[Record]], list[Any]]

_WINDOW = 1024  # as `ncls decode` reads


def ncls(model: str, device: str, length: int | None, precision: str) -> Engine:
    """As the command runs it. Unlike its peers, it tokenises within the time."""
    from ncls_cli.backends.generator import generate_all
    from ncls_cli.backends.models import Models
    from ncls_cli.backends.routing import find_route
    from ncls_cli.backends.settings import Job, Runtime
    from ncls_cli.commands._process import reuse_freed_memory
    from ncls_cli.search.options import SearchOptions

    reuse_freed_memory()
    generator = Models(Runtime(device, precision)).open(model)
    route = find_route(generator.capabilities, Job())
    assert route
    options = SearchOptions(beam=4, min_length=length, max_length=length)
    return lambda records: [
        found.text
        for found in generate_all(generator, [r["text"] for r in records], route, options)
    ]


def ctranslate2(model: str, device: str, length: int | None, workers: int, batch: int) -> Engine:
    # Its converters import these if they can, and their memory is not CTranslate2's.
    sys.modules["torch"] = sys.modules["transformers"] = None  # type: ignore[assignment]
    from ctranslate2 import Translator

    translator = Translator(model, device, inter_threads=workers, intra_threads=CORES // workers)
    options: dict[str, Any] = {"min_decoding_length": length, "max_decoding_length": length}
    if length is None:  # bart-large-cnn's own settings, which its converter leaves out
        options = {"min_decoding_length": 55, "max_decoding_length": 140}
        options |= {"length_penalty": 2, "no_repeat_ngram_size": 3}

    def run(records: list[Record]) -> list[Any]:
        sources = [record["tokens"] for record in records]
        found = translator.translate_batch(sources, max_batch_size=batch, beam_size=4, **options)
        return [each.hypotheses[0] for each in found]

    return run


def transformers(model: str, device: str, length: int | None, batch: int) -> Engine:
    from ncls_cli.model.pretrained.hub import read_network, read_tokenizer

    network, tokenizer = read_network(model).to(device), read_tokenizer(model)
    options = {"min_new_tokens": length + 1, "max_new_tokens": length + 1} if length else {}

    def run(records: list[Record]) -> list[Any]:
        outputs = []
        for start in range(0, len(records), batch):
            ids = [tokenizer.convert_tokens_to_ids(r["tokens"]) for r in records[start:][:batch]]
            inputs = tokenizer.pad({"input_ids": ids}, return_tensors="pt").to(device)
            found = network.generate(**inputs, num_beams=4, **options)
            outputs += tokenizer.batch_decode(found, skip_special_tokens=True)
        return outputs

    return run


def decode(engine: str, inputs: str, count: int, window: int = _WINDOW, **settings: Any) -> Record:
    with Path(inputs).open() as file:
        records = [json.loads(next(file)) for _ in range(count)]
    if engine != "ctranslate2" and not settings["length"]:
        records.sort(key=lambda record: -len(record["tokens"]))  # transformers does not sort
    start = time.perf_counter()
    engines: dict[str, Callable[..., Engine]] = {
        each.__name__: each for each in (ncls, ctranslate2, transformers)
    }
    run = engines[engine](**settings)
    ready = time.perf_counter()
    for first in range(0, count, window):
        run(records[first : first + window])
    return {"start_up": ready - start, "speed": count / (time.perf_counter() - ready)}


if __name__ == "__main__":
    answer(decode)
