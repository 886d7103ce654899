"""The generator for a decoder-only checkpoint with a chat template: batched, and greedy."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from jinja2 import TemplateError

from ncls_cli.backends.generator import Finished, Generator, Hypothesis
from ncls_cli.backends.instructions import BadReply, answer_in, messages_for
from ncls_cli.backends.local import OUTPUT_CUT, batch_by_length, translation_limit, truncate
from ncls_cli.backends.routing import ANY_TASK, Route
from ncls_cli.engines.memory import bisect_on_oom
from ncls_cli.model.hardware import describe_arithmetic
from ncls_cli.search.options import SearchOptions
from ncls_cli.text.vocabulary import without_surrogates
from ncls_cli.warnings import TextWarning, Warnings

log = logging.getLogger(__name__)

_REPLY_TOKENS = 512
_INSTRUCTION_TOKENS = 128  # kept free for the chat template and a few glossary terms
_LONGEST_WINDOW = 8192  # a model may accept more, but needs more memory and misses more
_CPU_BATCH, _GPU_BATCH = 16, 128  # of short texts
_THINK, _END_OF_THINKING = "<think>", "\n</think>\n\n"


class ChatGenerator(Generator):
    capabilities = ANY_TASK
    instructed = True

    def __init__(self, network: Any, tokenizer: Any, batch_size: int | None) -> None:
        self._network, self._tokenizer, self._batch_size = network, tokenizer, batch_size
        config = network.config.get_text_config()
        self._positions: int = getattr(config, "max_position_embeddings", None) or _LONGEST_WINDOW
        ends = network.generation_config.eos_token_id
        ends = ends if isinstance(ends, list) else [ends]
        self._ends = {*ends, tokenizer.eos_token_id} - {None}
        self._read = self._written = 0
        self.arithmetic = describe_arithmetic(network)
        # Some models open their reasoning themselves, whatever the template says.
        opening = tokenizer.get_added_vocab().get(_THINK)
        self._suppressed = list(network.generation_config.suppress_tokens or ())
        if opening is not None:
            self._suppressed.append(opening)

    def window(self, route: Route) -> int:
        return min(_LONGEST_WINDOW, self._room(route))

    def count_tokens(self, text: str, route: Route) -> int:
        return len(self._encode(text, self._positions))

    def usage(self) -> tuple[int, int]:
        return self._read, self._written

    def generate(
        self, texts: Sequence[str], route: Route, options: SearchOptions, count: int = 1
    ) -> Iterator[Finished]:
        if ((options.beam or 1) > 1 or count > 1) and not self._read:
            log.warning("--beam and --nbest are ignored, because chat models use greedy search")
        room, most = self._room(route), options.max_length or self._usual_reply
        prompts, limits, losses = [], [], []
        for text in texts:
            ids, lost = truncate(self._encode, text, room, "input")
            prompts.append(self.prompt_ids(self._tokenizer.decode(ids) if lost else text, route))
            bounded = route.translates and not options.max_length
            limit = translation_limit(len(ids), SearchOptions(max_length=most)) if bounded else most
            limits.append(max(1, min(limit, self._positions - len(prompts[-1]))))
            losses.append(lost)
        usual = _GPU_BATCH if self._network.device.type == "cuda" else _CPU_BATCH

        def run(places: Sequence[int]) -> list[list[int]]:
            return self._continue(
                [prompts[p] for p in places], [limits[p] for p in places], options
            )

        for places in batch_by_length(prompts, self._batch_size, usual):
            rows = bisect_on_oom(run, places)
            yield {
                place: [self._hypothesis(row, texts[place], route, losses[place])]
                for place, row in zip(places, rows, strict=True)
            }

    def prompt_ids(self, text: str, route: Route) -> list[int]:
        text = without_surrogates(text)
        for token in self._tokenizer.get_added_vocab():  # else a text could end its own turn
            if token in text and token[0] in "<[":
                text = text.replace(token, f"{token[0]} {token[1:]}")
        messages = messages_for(text, route)
        try:
            return self._templated(messages)
        except TemplateError:  # some templates have no system role
            merged = "\n\n".join(message["content"] for message in messages)
            return self._templated([{"role": "user", "content": merged}])

    def _templated(self, messages: list[dict[str, str]]) -> list[int]:
        prompt = self._tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, enable_thinking=False, tokenize=False
        )
        if prompt.rstrip().endswith(_THINK):  # this template cannot turn reasoning off
            prompt += _END_OF_THINKING
        return self._tokenizer(prompt, add_special_tokens=False)["input_ids"]

    @property
    def _usual_reply(self) -> int:
        return min(_REPLY_TOKENS, self._positions // 4)

    def _room(self, route: Route) -> int:
        taken = len(self.prompt_ids("", route)) + _INSTRUCTION_TOKENS + self._usual_reply
        return max(self._positions - taken, self._positions // 8)

    def _encode(self, text: str, limit: int) -> list[int]:
        sample = without_surrogates(text[: 20 * (limit + 1)])
        return self._tokenizer(sample, add_special_tokens=False)["input_ids"]

    @torch.no_grad()
    def _continue(
        self, prompts: list[list[int]], limits: list[int], options: SearchOptions
    ) -> list[list[int]]:
        """Each reply, with its end token unless it was cut."""
        width, pad = max(map(len, prompts)), min(self._ends)
        ids = [[pad] * (width - len(each)) + each for each in prompts]
        seen = [[0] * (width - len(each)) + [1] * len(each) for each in prompts]
        output = self._network.generate(
            torch.tensor(ids, device=self._network.device),
            attention_mask=torch.tensor(seen, device=self._network.device),
            do_sample=False,
            num_beams=1,
            repetition_penalty=1.0,  # it would count the padding, and so depend on the batch
            min_new_tokens=options.min_length,
            max_new_tokens=max(limits),
            eos_token_id=sorted(self._ends),
            pad_token_id=pad,
            suppress_tokens=self._suppressed or None,
        )
        rows = [row[:limit] for row, limit in zip(output[:, width:].tolist(), limits, strict=True)]
        ends = [next((i for i, t in enumerate(row) if t in self._ends), len(row)) for row in rows]
        replies = [row[: end + 1] for row, end in zip(rows, ends, strict=True)]
        self._read += sum(map(len, prompts))
        self._written += sum(map(len, replies))
        return replies

    def _hypothesis(self, row: list[int], text: str, route: Route, lost: Warnings) -> Hypothesis:
        ended = row[-1] in self._ends
        reply = self._tokenizer.decode(row[:-1] if ended else row, skip_special_tokens=True)
        warnings = lost if ended else (*lost, OUTPUT_CUT)
        try:
            return Hypothesis(answer_in(reply, text, route), cost=len(row), warnings=warnings)
        except BadReply as error:
            return Hypothesis("", warnings=(*warnings, TextWarning("empty", f"the model {error}")))
