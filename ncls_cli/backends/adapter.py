"""The generator for any other sequence-to-sequence checkpoint, on transformers' own `generate`."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch.nn import functional as F

from ncls_cli.backends.generator import Finished, Hypothesis, distinct
from ncls_cli.backends.local import (
    OUTPUT_CUT,
    LocalGenerator,
    batch_by_length,
    resolve_search,
    translation_limit,
    truncate,
)
from ncls_cli.backends.pretrained_tasks import pretrained_capabilities, pretrained_task
from ncls_cli.backends.routing import Route
from ncls_cli.engines.memory import bisect_on_oom
from ncls_cli.model.config import TaskConfig
from ncls_cli.model.hardware import describe_arithmetic
from ncls_cli.model.pretrained.checkpoint import Pretrained
from ncls_cli.model.pretrained.tokenizer import TextEncoder
from ncls_cli.search.options import SearchOptions
from ncls_cli.warnings import Warnings

_LISTED_SCORES = 2**28  # floats that one batch may hold for --nbest
# Few on a CPU, because generate works on a whole batch until its longest output ends.
_CPU_BEAMS, _GPU_BEAMS = 16, 256


class AdapterGenerator(LocalGenerator):
    def __init__(self, pretrained: Pretrained, network: Any, batch_size: int | None = None) -> None:
        self._pretrained, self._network, self._tokenizer = pretrained, network, pretrained.tokenizer
        super().__init__(
            pretrained_capabilities(pretrained),
            partial(pretrained_task, pretrained),
            TextEncoder(self._tokenizer),
            self._tokenizer.unk_token_id,
            batch_size,
        )
        self.arithmetic = describe_arithmetic(network)

    def generate(
        self, texts: Sequence[str], route: Route, options: SearchOptions, count: int = 1
    ) -> Iterator[Finished]:
        task, size = self.task(route), self._batch_size
        sources, losses = self._read(texts, route)
        search = resolve_search(options, task.search, count)
        assert search.beam and search.max_length
        if count > 1 and not size:  # generate keeps every step's distribution to score a list
            size = max(
                1, _LISTED_SCORES // (search.beam * search.max_length * len(self._tokenizer))
            )
        beams = _GPU_BEAMS if self._network.device.type == "cuda" else _CPU_BEAMS
        bounded, longest = task.kind == "mt" and options.max_length is None, search.max_length

        def run(places: Sequence[int]) -> list[list[Hypothesis]]:
            batch = [sources[place] for place in places]
            limits = [
                translation_limit(len(source), search) if bounded else longest for source in batch
            ]
            return self._search(batch, limits, [losses[p] for p in places], task, search, count)

        for places in batch_by_length(sources, size, max(1, beams // search.beam)):
            yield dict(zip(places, bisect_on_oom(run, places), strict=True))

    @torch.no_grad()
    def log_probabilities(
        self, texts: Sequence[str], outputs: Sequence[str], route: Route
    ) -> list[Hypothesis]:
        network, task = self._network, self.task(route)
        encode, given = TextEncoder(self._tokenizer, "target"), len(task.start)
        found = []
        for source, lost, output in zip(*self._read(texts, route), outputs, strict=True):
            target, cut = truncate(
                encode, output, self._pretrained.positions - given, "scored text"
            )
            inputs, tokens = (
                torch.tensor([ids], device=network.device)
                for ids in (source, [*task.start, *target, self._tokenizer.eos_token_id])
            )
            logits = network(inputs, decoder_input_ids=tokens[:, :-1], use_cache=False).logits
            loss = F.cross_entropy(
                logits[0, given - 1 :].float(), tokens[0, given:], reduction="sum"
            )
            found.append(Hypothesis(output, -loss.item(), warnings=lost + cut))
        return found

    @torch.no_grad()
    def _search(
        self,
        sources: list[list[int]],
        limits: list[int],
        losses: list[Warnings],
        task: TaskConfig,
        search: SearchOptions,
        count: int,
    ) -> list[list[Hypothesis]]:
        network, tokenizer, start = self._network, self._tokenizer, task.start
        generation = self._pretrained.generation
        assert search.beam and search.min_length is not None
        forced_end = generation.get("forced_eos_token_id") is not None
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
            never = generation.get("early_stopping") == "never"
            settings["early_stopping"] = "never" if never else task.rules.early_stopping
        inputs = tokenizer.pad({"input_ids": sources}, return_tensors="pt").to(network.device)
        output = network.generate(
            **inputs, **settings, return_dict_in_generate=True, output_scores=count > 1
        )
        rows = output.sequences[:, len(start) :].tolist()
        sequences = [row[: limits[place // returned]] for place, row in enumerate(rows)]
        end = tokenizer.eos_token_id
        texts = tokenizer.batch_decode(sequences, skip_special_tokens=True)
        scores = output.sequences_scores.tolist() if count > 1 else [0.0] * len(texts)
        lengths = [row.index(end) if end in row else len(row) for row in sequences]
        warnings = [losses[place // returned] for place in range(len(sequences))]
        for place, row in enumerate(sequences):
            if end not in row:
                warnings[place] += (OUTPUT_CUT,)
        results = []
        for first in range(0, len(rows), returned):
            listed = range(first, first + returned)
            # generate does not tell when it stopped, which is no sooner than its longest output.
            cost = 1 + search.beam * max(lengths[i] for i in listed)
            found = (
                Hypothesis(texts[i].strip(), scores[i], {"length": lengths[i]}, cost, warnings[i])
                for i in listed
            )
            results.append(distinct(found, count))
        return results
