"""Reading checkpoints with transformers, which is imported only here and only on demand."""

import json
import os
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from ncls_cli.errors import NoModel

_PATIENCE = 5  # seconds
_TOKENIZERS = {  # by the class that a checkpoint names, or else by its type
    **dict.fromkeys(["MarianTokenizer", "marian"], "MarianTokenizer"),
    **dict.fromkeys(["BartTokenizer", "RobertaTokenizer", "bart"], "RobertaTokenizer"),
}


def import_transformers() -> Any:
    import transformers

    # For OPUS-MT's .bin file, it would ask the hub for a conversion and download that as well.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


@contextmanager
def _transformers(name: str) -> Iterator[Any]:
    transformers = import_transformers()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield transformers
    except Exception as error:  # the hub, the tokenizers and each weight format have their own
        cause = textwrap.shorten(str(error), 200, placeholder=" ...") or type(error).__name__
        raise NoModel(f'cannot load the model "{name}" ({cause})') from None


def read_tokenizer(name: str) -> Any:
    """AutoTokenizer imports torch, so Marian's and BART's classes are asked for by name."""
    stated: dict[str, Any] = {}
    for file in ("config.json", "tokenizer_config.json"):
        if path := find_optional_file(name, file):
            stated |= read_config(path)
    kind = (stated.get("tokenizer_class") or stated.get("model_type") or "").removesuffix("Fast")
    with _transformers(name) as transformers:
        tokenizer_class = getattr(transformers, _TOKENIZERS.get(kind, "AutoTokenizer"))
        return tokenizer_class.from_pretrained(name, trust_remote_code=False)


def read_network(
    name: str, kind: str = "AutoModelForSeq2SeqLM", dtype: Any = "float32", **config: Any
) -> Any:
    """`kind` is one of transformers' auto classes, and `config` overrides the checkpoint's."""
    with _transformers(name) as transformers:
        network, report = getattr(transformers, kind).from_pretrained(
            name, dtype=dtype, trust_remote_code=False, output_loading_info=True, **config
        )
        # transformers would quietly fill a gap with random numbers.
        optional = (
            "final_logits_bias",
            "embed_positions.weight",
            "pooler.dense.weight",
            "pooler.dense.bias",
        )
        if missing := sorted(key for key in report["missing_keys"] if not key.endswith(optional)):
            raise ValueError(f"it has no weights for {missing[0]}")
    return network.eval()


def find_file(name: str, file: str) -> Path:
    """A file of a folder, or of a model on the hub, which is downloaded once."""
    with _transformers(name) as transformers:
        return Path(transformers.utils.cached_file(name, file))


def find_optional_file(name: str, file: str) -> Path | None:
    try:
        return find_file(name, file)
    except NoModel:
        return None


def read_config(path: Path) -> dict[str, Any]:
    """As plain JSON, which spares transformers' import of the family's code."""
    with _transformers(str(path.parent)):
        return dict(json.loads(path.read_bytes()))


def is_decoder_only(name: str) -> bool:
    config = read_config(find_file(name, "config.json"))
    writes = ("ForCausalLM", "LMHeadModel")
    named = any(each.endswith(writes) for each in config.get("architectures") or ())
    return named and not config.get("is_encoder_decoder")


def is_available(name: str) -> bool:
    """Whether a model of the hub is on this machine, or the hub offers it within seconds."""
    import huggingface_hub as hub

    files = ("model.safetensors", "pytorch_model.bin")
    if any(isinstance(hub.try_to_load_from_cache(name, file), str) for file in files):
        return True
    answers: SimpleQueue[bool] = SimpleQueue()

    def ask() -> None:
        try:
            hub.get_hf_file_metadata(hub.hf_hub_url(name, "config.json"), timeout=_PATIENCE)
            answers.put(True)
        except Exception:  # offline, refused, absent: each version of the client has its own
            answers.put(False)

    Thread(target=ask, daemon=True).start()  # no time-out reaches the look-up of the host's name
    try:
        return answers.get(timeout=_PATIENCE)
    except Empty:
        return False
