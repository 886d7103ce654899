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


@contextmanager
def _transformers(name: str) -> Iterator[Any]:
    import transformers

    # For OPUS-MT's .bin file, it would ask the hub for a conversion and download that as well.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield transformers
    except Exception as error:  # the hub, the tokenizers and each weight format have their own
        cause = textwrap.shorten(str(error), 200, placeholder=" ...") or type(error).__name__
        raise NoModel(f'cannot load the model "{name}" ({cause})') from None


def read_tokenizer(name: str) -> Any:
    with _transformers(name) as transformers:
        return transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)


def read_network(name: str) -> Any:
    """In fp32, whatever it was saved in."""
    with _transformers(name) as transformers:
        network, report = transformers.AutoModelForSeq2SeqLM.from_pretrained(
            name, dtype="float32", trust_remote_code=False, output_loading_info=True
        )
        # transformers would quietly fill a gap with random numbers.
        optional = ("final_logits_bias", "embed_positions.weight")
        if missing := sorted(key for key in report["missing_keys"] if not key.endswith(optional)):
            raise ValueError(f"it has no weights for {missing[0]}")
    return network.eval()


def find_file(name: str, file: str) -> Path:
    """A file of a folder, or of a model on the hub, which is downloaded once."""
    with _transformers(name) as transformers:
        return Path(transformers.utils.cached_file(name, file))


def read_config(path: Path) -> dict[str, Any]:
    """As plain JSON, which spares transformers' import of the family's code."""
    with _transformers(str(path.parent)):
        return dict(json.loads(path.read_bytes()))
