"""Reading checkpoints with transformers, which is imported only here and only on demand."""

import json
import os
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ncls_cli.errors import NoModel
from ncls_cli.model.pretrained import downloads

_VOCABULARIES = ("tokenizer.json", "*.model", "*.spm", "vocab.*")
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
    place, revision = _tokenizer_place(name)
    with _transformers(name) as transformers:
        tokenizer_class = getattr(transformers, _TOKENIZERS.get(kind, "AutoTokenizer"))
        return tokenizer_class.from_pretrained(place, revision=revision, trust_remote_code=False)


def _tokenizer_place(name: str) -> tuple[str, str]:
    """A folder wherever there is one, because given a name, transformers always asks the hub."""
    if _is_folder(name):
        return name, "main"
    folder = find_file(name, "config.json").parent
    has_vocabulary = any(any(folder.glob(pattern)) for pattern in _VOCABULARIES)
    if has_vocabulary and downloads.is_downloaded(name):
        return str(folder), "main"
    return downloads.split_revision(name)[0], folder.name


def read_network(
    name: str, kind: str = "AutoModelForSeq2SeqLM", dtype: Any = "float32", **config: Any
) -> Any:
    """`kind` is one of transformers' auto classes, and `config` overrides the checkpoint's."""
    place = name if _is_folder(name) else str(downloads.download_network(name))
    with _transformers(name) as transformers:
        network, report = getattr(transformers, kind).from_pretrained(
            place, dtype=dtype, trust_remote_code=False, output_loading_info=True, **config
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
    if not _is_folder(name):
        return downloads.download(name, file)
    if not (path := Path(name, file)).is_file():
        raise NoModel(f'cannot load the model "{name}" (it has no {file})')
    return path


def find_optional_file(name: str, file: str, is_standard: bool = True) -> Path | None:
    """`is_standard` is false for a file that transformers itself does not read."""
    if not _is_folder(name):
        return downloads.download_optional(name, file, is_standard)
    return path if (path := Path(name, file)).is_file() else None


def _is_folder(name: str) -> bool:
    return Path(name).is_absolute() or Path(name).is_dir()


def read_config(path: Path) -> dict[str, Any]:
    """As plain JSON, which spares transformers' import of the family's code."""
    with _transformers(str(path.parent)):
        return dict(json.loads(path.read_bytes()))


def is_decoder_only(name: str) -> bool:
    config = read_config(find_file(name, "config.json"))
    writes: tuple[str, ...] = ("ForCausalLM", "LMHeadModel")
    if "text_config" in config:  # it reads pictures too, as Gemma 3 and Qwen3.5 do
        writes += ("ForConditionalGeneration",)
    named = any(each.endswith(writes) for each in config.get("architectures") or ())
    return named and not config.get("is_encoder_decoder")
