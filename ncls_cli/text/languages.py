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


@lru_cache
def _parse(spelling: str) -> "Language | None":
    """From a code such as zho_Hant or >>cmn_Hans<<, or a name such as chinese_simplified."""
    import langcodes  # callers answer for a plain two-letter code without it, and so start sooner

    bare = spelling.strip().strip("<>_")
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
    """zh-CN, ZH, zho_Hant, >>cmn_Hans<< and Chinese are all "zh"."""
    first = re.split("[-_]", spelling.strip().strip("<>_").lower())[0]
    language = None if len(first) == 2 and first.isascii() else _parse(spelling)
    return (language and language.language) or first


def is_language(spelling: str) -> bool:
    return spelling in ("en", "zh") or _parse(base_language(spelling)) is not None


def warn_if_unknown(spelling: str | None) -> None:
    if spelling and not is_language(spelling):
        message = 'the language "%s" is unknown, and is taken to have spaces between its words; '
        log.warning(message + "give a code such as zh, zh-TW or de", spelling)


def is_traditional(code: str) -> bool:
    language = _parse(code) if code != "zh" and base_language(code) == "zh" else None
    return language is not None and language.maximize().script == "Hant"


def region_of(code: str) -> str:
    return ((language := _parse(code)) and language.territory) or ""


def language_name(code: str) -> str:
    base = base_language(code)
    if base == "zh":
        return "Traditional Chinese" if is_traditional(code) else "Simplified Chinese"
    if base == "en":
        return "English"
    return language.language_name() if (language := _parse(base)) else code


def fill_prompt(prompt: str, source: str | None, target: str | None) -> str:
    """Other braces in a user's prompt are text, so this is no `str.format`."""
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
    name = min(same, key=lambda name: (not name.endswith(script), len(name)))
    return bare[name]
