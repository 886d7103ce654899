"""Language codes, as users type them and as models and services spell them."""

import logging
import re
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from ncls_cli.errors import BadSetting

if TYPE_CHECKING:
    from langcodes import Language

log = logging.getLogger(__name__)

_CROSSSUM_NAMES = {"pidgin": "pcm", "serbian_cyrillic": "sr-Cyrl", "serbian_latin": "sr-Latn"}


@lru_cache
def _parse(spelling: str) -> "Language | None":
    """From a code such as zho_Hant or >>cmn_Hans<<, or a name such as chinese_simplified."""
    import langcodes  # callers answer for a plain two-letter code without it, and so start sooner

    bare = spelling.strip().strip("<>_")
    bare = _CROSSSUM_NAMES.get(bare.lower(), bare)
    with suppress(ValueError):
        if (language := langcodes.get(bare)).language and language.is_valid():
            return language.prefer_macrolanguage()
    with suppress(LookupError):
        # Its search forgives so much that two or three letters would match something.
        if len(bare.encode("utf-8", "replace")) > 3:
            return langcodes.find(bare.replace("_", " "))
    return None


@lru_cache
def base_language(spelling: str) -> str:
    """The language without its script or region: "zh" for zh-CN, zho_Hant or Chinese."""
    first = re.split("[-_]", spelling.strip().strip("<>_").lower())[0]
    if not spelling or (len(first) == 2 and first.isascii()):
        return first
    language = _parse(spelling)
    return language.language if language and language.language else first


def language_code(spelling: str) -> str:
    """The shortest code that tells the script too: zh-Hant for chinese_traditional."""
    base = base_language(spelling)
    if (language := _parse(spelling)) is None or (base == "zh" and not is_traditional(spelling)):
        return base if language else spelling
    return f"{base}-{language.script}" if language.script else base


def writing_system(spelling: str) -> str | None:
    """The language's script, as a code such as Latn or Hant."""
    return language.maximize().script if (language := _parse(spelling)) else None


def is_language(spelling: str) -> bool:
    """Whether this is the code or the name of a known language."""
    return spelling in ("en", "zh") or _parse(base_language(spelling)) is not None


def warn_if_unknown(spelling: str | None) -> None:
    """Log a warning if this names no known language."""
    if spelling and not is_language(spelling):
        log.warning(
            'the language "%s" is unknown, so it is assumed to have spaces between its words; '
            "give a code such as zh, zh-TW or de",
            spelling,
        )


def is_traditional(code: str) -> bool:
    """Whether the code stands for Traditional Chinese, as zh-TW does."""
    return code != "zh" and base_language(code) == "zh" and writing_system(code) == "Hant"


def region_of(code: str) -> str:
    """The region in a code, such as HK, or an empty string."""
    language = _parse(code)
    return language.territory if language and language.territory else ""


def language_name(code: str) -> str:
    """The language's name in English."""
    base = base_language(code)
    if base == "zh":
        return "Traditional Chinese" if is_traditional(code) else "Simplified Chinese"
    if base == "en":
        return "English"
    return language.language_name() if (language := _parse(base)) else code


def fill_prompt(prompt: str, source: str | None, target: str | None) -> str:
    """Put the languages' names for {source} and {target}. Other braces stay as they are."""
    for mark, code in (("{source}", source), ("{target}", target)):
        prompt = prompt.replace(mark, language_name(code) if code else "its own language")
    return prompt


def language_token(code: str, tokens: Collection[str]) -> str:
    """The model's token for a language: zh_CN, __zh__, zho_Hans or >>cmn_Hans<< for zh."""
    bare = {token.strip("<>_"): token for token in sorted(tokens)}
    if code.strip("<>_") in bare:
        return bare[code.strip("<>_")]
    same = [name for name in bare if base_language(name) == base_language(code)]
    if not same:
        raise BadSetting(f'the model has no language "{code}"; it has: {", ".join(bare)}')
    script = "Hant" if is_traditional(code) else "Hans"
    name = min(
        same,
        key=lambda n: (not n.endswith(script), writing_system(n) != writing_system(code), len(n)),
    )
    return bare[name]
