"""A transformers checkpoint: how it is told a task, and the same checkpoint as a model of ours."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ncls_cli.errors import NclsError
from ncls_cli.model.config import Kind, ModelConfig, SearchRules, TaskConfig
from ncls_cli.model.folder import Model
from ncls_cli.model.hub import language_tokens, read_network, read_tokenizer
from ncls_cli.model.pretrained_tokenizer import PretrainedTokenizer, entry_name, rows_needed
from ncls_cli.model.pretrained_weights import DECODER, convert_network, obstacle
from ncls_cli.model.search_options import DEFAULT_SEARCH, MAX_LENGTH, SearchOptions
from ncls_cli.text.languages import base_language, fill_prompt, language_token
from ncls_cli.text.vocabulary import EOS, Tokenizer

_USUAL_POSITIONS = 512  # for T5, whose relative positions state no limit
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


@dataclass(frozen=True)
class Job:
    """What a checkpoint is asked to do."""

    kind: Kind
    source_lang: str
    target_lang: str | None  # None leaves it to the checkpoint
    prompt: str | None = None


@dataclass(frozen=True)
class Frame:
    """The tokens around a text that tell a checkpoint its job, in its own ids."""

    source_start: list[int]
    source_end: list[int]
    start: list[int]  # the decoder's first inputs


class Checkpoint:
    def __init__(self, name: str) -> None:
        self.name = name
        self.network = read_network(name)
        self.tokenizer = read_tokenizer(name)
        self.generation = self.network.generation_config
        self.positions: int = getattr(
            self.network.config, "max_position_embeddings", _USUAL_POSITIONS
        )
        if not 10 < rows_needed(self.tokenizer) <= len(self.network.get_input_embeddings().weight):
            raise NclsError(f"{name} lacks its tokenizer files, or has those of another model")
        self.tags = language_tokens(self.tokenizer)
        if self.languages[1] == "en" and "en" not in map(base_language, self.tags):
            self.tags = []  # a Marian into English may share its reverse's vocabulary, tags and all

    @property
    def translates(self) -> bool:
        return self.network.config.model_type in ("marian", "mbart", "m2m_100")

    @property
    def languages(self) -> tuple[str | None, str | None]:
        """The source and the target, where the checkpoint is for one pair and says which."""
        stated = (getattr(self.tokenizer, key, None) for key in ("source_lang", "target_lang"))
        codes = (base_language(code or "") for code in stated)
        source, target = (code if len(code) == 2 else None for code in codes)  # not a family
        return source, target

    def mismatch(self, source: str | None, target: str | None) -> str | None:
        """What is wrong with these languages, for a checkpoint that is for one pair."""
        tags = [base_language(token) for token in self.tags]
        for asked, own, others in zip((source, target), self.languages, ([], tags), strict=True):
            if own and asked and base_language(asked) not in (own, *others):
                pair = " to ".join(language or "several languages" for language in self.languages)
                return f"{self.name} translates {pair}, and was asked for {asked}"
        return None

    @property
    def names_its_target(self) -> bool:
        """A fine-tuned mBART starts every output with one language's token."""
        first = self.generation.decoder_start_token_id, self.generation.forced_bos_token_id
        return not set(first).isdisjoint(self.tokenizer.convert_tokens_to_ids(self.tags))

    def frame(self, job: Job) -> Frame:
        tokenizer, generation = self.tokenizer, self.generation
        first, forced = generation.decoder_start_token_id, generation.forced_bos_token_id
        prompt = fill_prompt(job.prompt or "", job.source_lang, job.target_lang).strip()
        tag = []
        if hasattr(tokenizer, "src_lang"):
            tokenizer.src_lang = language_token(job.source_lang, self.tags).strip("_")
        if self.tags and job.target_lang and not prompt.startswith(">>"):
            target = tokenizer.convert_tokens_to_ids(language_token(job.target_lang, self.tags))
            if not hasattr(tokenizer, "src_lang"):
                tag = [target]
            elif type(tokenizer).__name__.startswith("MBartTokenizer"):
                first = target  # the first mBART starts its decoder with the language
            else:
                forced = target
        around = tokenizer("")["input_ids"]
        end = around.index(tokenizer.eos_token_id)
        prefix = tokenizer(prompt, add_special_tokens=False)["input_ids"] if prompt else []
        start = [token for token in (first, forced) if token is not None]
        return Frame(
            [*around[:end], *tag, *prefix], around[end:], start or [tokenizer.bos_token_id]
        )

    def source_limit(self, frame: Frame) -> int:
        return self.positions - len(frame.source_start) - len(frame.source_end)

    def search_defaults(self, frame: Frame, overrides: Mapping[str, Any] = {}) -> SearchOptions:
        """transformers counts the start tokens in a length, and the end token in the greatest."""
        own = {**self.generation.to_dict(), **overrides}
        given = len(frame.start)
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

    def runs_on_core(self) -> bool:
        """Whether the core would write what transformers writes."""
        generation = self.generation
        return (
            obstacle(self.network) is None
            and all(
                getattr(generation, key, None) in (None, off) for key, off in _UNSUPPORTED.items()
            )
            and all(len(words) == 1 for words in generation.bad_words_ids or ())
            and generation.early_stopping != "never"
            and generation.forced_eos_token_id == self.tokenizer.eos_token_id
        )

    def convert(self, jobs: Mapping[str, Job]) -> Model:
        """A model with one decoder, and a task for each job."""
        if why := obstacle(self.network):
            raise NclsError(f"{self.name} cannot be fine-tuned here: {why}")
        source = PretrainedTokenizer(self.tokenizer, "source")
        vocabularies: dict[str, Tokenizer] = {
            entry_name("source"): source,
            entry_name("target"): PretrainedTokenizer(self.tokenizer, "target"),
        }
        generation = self.generation
        bad = [*(words[0] for words in generation.bad_words_ids or () if len(words) == 1)]
        banned = source.our_ids([*bad, *(generation.suppress_tokens or ())])
        rules = SearchRules(
            banned=[token for token in banned if token != EOS],
            convention="transformers",
            early_stopping=generation.early_stopping is True,
            renormalize=bool(generation.renormalize_logits),
        )
        tasks = {}
        for name, job in jobs.items():
            frame = self.frame(job)
            tasks[name] = TaskConfig(
                kind=job.kind,
                source_lang=job.source_lang,
                target_lang=job.target_lang or job.source_lang,
                decoder=DECODER,
                vocabulary=entry_name("source" if job.kind == "ms" else "target"),
                start=source.our_ids(frame.start),
                max_source_length=self.source_limit(frame),
                search=self.search_defaults(frame),
                rules=rules,
                source_start=source.our_ids(frame.source_start),
                source_end=source.our_ids(frame.source_end),
            )
        network = convert_network(self.network, source.their_ids)
        return Model(
            ModelConfig(network.config, entry_name("source"), tasks), network, vocabularies
        )
