"""All of a transformers checkpoint but its weights: its languages, and how it is told a task."""

from dataclasses import replace
from functools import cached_property
from typing import Any, get_args

from ncls_cli.errors import NclsError
from ncls_cli.model.config import Kind, TaskConfig
from ncls_cli.model.pretrained.families import (
    FAMILIES,
    USUAL_POSITIONS,
    Family,
    Framing,
    framing_of,
    language_tokens,
)
from ncls_cli.model.pretrained.hub import read_network, read_tokenizer
from ncls_cli.model.pretrained.tokenizer import PretrainedTokenizer, Side, entry_name, rows_needed
from ncls_cli.search.options import DEFAULT_SEARCH, MAX_LENGTH, SearchOptions, SearchRules
from ncls_cli.text.languages import base_language, fill_prompt, language_token

DECODER = "pretrained"


# Generation settings that our search lacks, each with the value that turns it off.
_UNSUPPORTED = {
    "do_sample": False,
    "repetition_penalty": 1.0,
    "encoder_repetition_penalty": 1.0,
    "encoder_no_repeat_ngram_size": 0,
    "num_beam_groups": 1,
    "sequence_bias": None,
    "begin_suppress_tokens": None,
    "exponential_decay_length_penalty": None,
}


class Pretrained:
    def __init__(
        self, name: str, tokenizer: Any, config: dict[str, Any], generation: dict[str, Any]
    ) -> None:
        if not 10 < rows_needed(tokenizer) <= config.get("vocab_size", len(tokenizer)):
            raise NclsError(f"{name} lacks its tokenizer files, or has those of another model")
        self.name, self.tokenizer = name, tokenizer
        self.config, self.generation = config, generation
        self.family = FAMILIES.get(config["model_type"], Family())
        self.framing = framing_of(tokenizer)
        self.positions: int = config.get("max_position_embeddings", USUAL_POSITIONS)
        self.tags = language_tokens(tokenizer)
        if self.languages[1] == "en" and "en" not in map(base_language, self.tags):
            self.tags = []  # a Marian into English may share its reverse's vocabulary, tags and all
        # mT5 for CrossSum: the token that starts the decoder, by the name of the language to write.
        table = (config.get("task_specific_params") or {}).get("langid_map") or {}
        self.start_tokens: dict[str, str] = {name: entry[-1] for name, entry in table.items()}
        # Framing a task changes these in the tokenizer.
        self.saved_languages = [getattr(tokenizer, key, None) for key in ("src_lang", "tgt_lang")]

    @cached_property
    def languages(self) -> tuple[str | None, str | None]:
        """The source and the target, where the checkpoint is for one pair and says which."""
        stated = (getattr(self.tokenizer, key, None) for key in ("source_lang", "target_lang"))
        codes = (base_language(code) if code else "" for code in stated)
        source, target = (code if len(code) == 2 else None for code in codes)  # not a family
        return source, target

    @cached_property
    def reads(self) -> set[str]:
        """The languages that it is known to be limited to. Empty where nothing tells."""
        if source := self.languages[0]:
            return {source}
        if self.framing in (Framing.DECODER_START, Framing.FORCED_TOKEN):
            return set(map(base_language, self.tags))
        return {"en"} if self.family.english_token in self.tokenizer.get_vocab() else set()

    def mismatch(self, source: str | None, target: str | None) -> str | None:
        """What is wrong with these languages, for a checkpoint that is for one pair."""
        tags = [base_language(token) for token in self.tags]
        for asked, own, others in zip((source, target), self.languages, ([], tags), strict=True):
            if own and asked and base_language(asked) not in (own, *others):
                pair = " to ".join(language or "several languages" for language in self.languages)
                return f"{self.name} translates {pair}, but was asked for {asked}"
        return None

    @property
    def start_tag(self) -> str | None:
        """A fine-tuned mBART starts every output with one language's token."""
        ids = self.tokenizer.convert_tokens_to_ids(self.tags)
        return next((t for t, i in zip(self.tags, ids, strict=True) if i in self._start()), None)

    @property
    def suits_our_search(self) -> bool:
        """Whether that would write what transformers writes."""
        own = self.generation
        return (
            all(own.get(key) in (None, off) for key, off in _UNSUPPORTED.items())
            and all(len(words) == 1 for words in own.get("bad_words_ids") or ())
            and own.get("early_stopping") != "never"
            and own.get("forced_eos_token_id") == self.tokenizer.eos_token_id
        )

    @cached_property
    def vocabularies(self) -> dict[str, PretrainedTokenizer]:
        """Its tokenizer as the core uses it, by the name that it has in a model folder."""
        sides = get_args(Side)
        return {entry_name(side): PretrainedTokenizer(self.tokenizer, side) for side in sides}

    def task(self, kind: Kind, source: str, target: str | None, prompt: str = "") -> TaskConfig:
        """In its own token ids. With no target, it writes the language that it was saved to."""
        prompt = fill_prompt(prompt, source, target).strip()
        own = self.generation | self._settings_for(prompt)
        source_start, source_end, start = self._frame(source, target, prompt)
        banned = [words[0] for words in own.get("bad_words_ids") or () if len(words) == 1]
        banned += own.get("suppress_tokens") or ()
        rules = SearchRules(
            banned=[token for token in banned if token != self.tokenizer.eos_token_id],
            convention="transformers",
            early_stopping=own.get("early_stopping") is True,
            renormalize=bool(own.get("renormalize_logits")),
        )
        return TaskConfig(
            kind=kind,
            source_lang=source,
            target_lang=target or source,
            decoder=DECODER,
            vocabulary=entry_name("source" if kind == "ms" else "target"),
            start=start,
            max_source_length=self.positions - len(source_start) - len(source_end),
            search=self._search_defaults(own, len(start)),
            rules=rules,
            source_start=source_start,
            source_end=source_end,
        )

    def in_our_ids(self, task: TaskConfig) -> TaskConfig:
        ours = self.vocabularies[entry_name("source")].our_ids
        return replace(
            task,
            start=ours(task.start),
            source_start=ours(task.source_start),
            source_end=ours(task.source_end),
            rules=replace(task.rules, banned=ours(task.rules.banned)),
        )

    def _start(self) -> list[int | None]:
        return [self.generation.get(f"{key}_token_id") for key in ("decoder_start", "forced_bos")]

    def _frame(self, source: str, target: str | None, prompt: str) -> tuple[list[int], ...]:
        """The encoder's inputs before a text and after it, and the decoder's first inputs."""
        tokenizer, (first, forced), tag = self.tokenizer, self._start(), []
        if self.framing in (Framing.DECODER_START, Framing.FORCED_TOKEN):
            tokenizer.src_lang = language_token(source, self.tags).strip("_")
        if self.tags and target and not prompt.startswith(">>"):
            token = tokenizer.convert_tokens_to_ids(language_token(target, self.tags))
            if self.framing == Framing.TAG_IN_SOURCE:
                tag = [token]
            elif self.framing == Framing.DECODER_START:
                first = token
            else:
                forced = token
        if self.start_tokens and target:
            piece = self.start_tokens[language_token(target, self.start_tokens)]
            if (first := tokenizer.convert_tokens_to_ids(piece)) in (None, tokenizer.unk_token_id):
                raise NclsError(f"the tokenizer of {self.name} lacks {piece}, which means {target}")
        around = tokenizer("")["input_ids"]
        end = around.index(tokenizer.eos_token_id)
        prefix = tokenizer(prompt, add_special_tokens=False)["input_ids"] if prompt else []
        start = [token for token in (first, forced) if token is not None]
        return [*around[:end], *tag, *prefix], around[end:], start or [tokenizer.bos_token_id]

    def _settings_for(self, prompt: str) -> dict[str, Any]:
        """T5 keeps its search defaults under the prefix of each task that it knows."""
        tasks = {} if self.family.layout else self.config.get("task_specific_params") or {}
        return next((t for t in tasks.values() if t.get("prefix", "?").strip() == prompt), {})

    def _search_defaults(self, own: dict[str, Any], given: int) -> SearchOptions:
        """transformers counts the start tokens in a length, and the end token in the greatest."""
        least, most = (
            1 + own[f"{end}_new_tokens"]
            if own.get(f"{end}_new_tokens")
            else own.get(f"{end}_length")
            for end in ("min", "max")
        )
        ends = own.get("forced_eos_token_id") is not None
        most = max(1, most - given - ends) if most else DEFAULT_SEARCH.max_length
        most = min(most or MAX_LENGTH, MAX_LENGTH, self.positions - given)
        penalty = own.get("length_penalty")
        return SearchOptions(
            beam=own.get("num_beams") or 1,
            min_length=min(max(0, (least or 0) - given), most),
            max_length=most,
            length_penalty=1.0 if penalty is None else float(penalty),
            no_repeat_ngram=own.get("no_repeat_ngram_size") or 0,
        )


def read_pretrained(name: str) -> tuple[Pretrained, Any]:
    """With transformers' own network."""
    network, tokenizer = read_network(name), read_tokenizer(name)
    settings = network.config.to_dict(), network.generation_config.to_dict()
    return Pretrained(name, tokenizer, *settings), network
