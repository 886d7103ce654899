"""All that differs between families of checkpoints. Any other runs on transformers, as it is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any


@dataclass(frozen=True)
class WeightLayout:
    """How a network with BART's weight names maps onto ours."""

    pre_norm: bool
    embedding_norm: bool
    unused_positions: int | None  # the first rows of its learned positions; None for sinusoids
    fairseq_sinusoids: bool = False


@dataclass(frozen=True)
class Family:
    layout: WeightLayout | None = None  # with one, it runs on our core and can be fine-tuned
    # It forces an end token at the length limit, as our search does. If not, we only fine-tune it.
    forces_end: bool = True
    translates: bool = False  # and else it summarizes, unless --task says otherwise
    prompts: Mapping[str, str] = field(default_factory=dict)  # its task prefix, by kind of task
    english_token: str | None = None  # a checkpoint that has it is one that reads only English


USUAL_POSITIONS = 512  # for a model that states no limit, as with sinusoids or T5's positions
_T5_PROMPTS = {"mt": "translate {source} to {target}:", "ms": "summarize:", "cls": "summarize:"}

# By the model_type of config.json.
FAMILIES = {
    "bart": Family(
        WeightLayout(pre_norm=False, embedding_norm=True, unused_positions=2), english_token="Ġthe"
    ),
    "m2m_100": Family(
        WeightLayout(
            pre_norm=True, embedding_norm=False, unused_positions=None, fairseq_sinusoids=True
        ),
        forces_end=False,
        translates=True,
    ),
    "marian": Family(
        WeightLayout(pre_norm=False, embedding_norm=False, unused_positions=None), translates=True
    ),
    "mbart": Family(
        WeightLayout(pre_norm=True, embedding_norm=True, unused_positions=2), translates=True
    ),
    "t5": Family(prompts=_T5_PROMPTS),
}


class Framing(Enum):
    """Where a model is told its languages. One model type may have several, by its tokenizer."""

    NONE = auto()
    TAG_IN_SOURCE = auto()  # the target's token opens the source
    # In these two, the tokenizer puts the source's token beside the source.
    DECODER_START = auto()  # the target's token starts the decoder
    FORCED_TOKEN = auto()  # the target's token is forced as the first output


_FRAMINGS = {"MarianTokenizer": Framing.TAG_IN_SOURCE, "MBartTokenizer": Framing.DECODER_START}


def framing_of(tokenizer: Any) -> Framing:
    usual = Framing.FORCED_TOKEN if hasattr(tokenizer, "src_lang") else Framing.NONE
    return _FRAMINGS.get(type(tokenizer).__name__.removesuffix("Fast"), usual)


def language_tokens(tokenizer: Any) -> list[str]:
    if (framing := framing_of(tokenizer)) == Framing.TAG_IN_SOURCE:
        return list(tokenizer.supported_language_codes)
    if framing == Framing.NONE:
        return []
    special = {*tokenizer.all_special_tokens, *tokenizer.get_added_vocab()}
    return [token for token in special if "_" in token and not token.startswith("<")]
