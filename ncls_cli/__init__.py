"""Cross-lingual summarization. These names and the `ncls` commands are public, and no module is."""

from typing import TYPE_CHECKING, Any

from ncls_cli.errors import NclsError

if TYPE_CHECKING:
    from ncls_cli.api import Pipeline, Summarizer, Translator, score, summarize

__version__ = "0.1.0"
__all__ = ["NclsError", "Pipeline", "Summarizer", "Translator", "__version__", "score", "summarize"]


def __getattr__(name: str) -> Any:
    """Every command imports this package, and should not wait for what only Python callers need."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ncls_cli import api

    return getattr(api, name)
