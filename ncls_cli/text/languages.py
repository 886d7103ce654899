"""Language codes, as users type them and as models and services spell them."""

import logging
import re
from collections.abc import Collection

from ncls_cli.errors import BadSetting

log = logging.getLogger(__name__)

# ISO 639-1: the ISO 639-3 codes that models use for it, and the English name.
_LANGUAGES = {
    "ar": ("ara arb", "Arabic"),
    "cs": ("ces", "Czech"),
    "de": ("deu", "German"),
    "en": ("eng", "English"),
    "es": ("spa", "Spanish"),
    "fr": ("fra", "French"),
    "hi": ("hin", "Hindi"),
    "id": ("ind", "Indonesian"),
    "it": ("ita", "Italian"),
    "ja": ("jpn", "Japanese"),
    "ko": ("kor", "Korean"),
    "nl": ("nld", "Dutch"),
    "pl": ("pol", "Polish"),
    "pt": ("por", "Portuguese"),
    "ro": ("ron", "Romanian"),
    "ru": ("rus", "Russian"),
    "th": ("tha", "Thai"),
    "tr": ("tur", "Turkish"),
    "uk": ("ukr", "Ukrainian"),
    "vi": ("vie", "Vietnamese"),
    "zh": ("cmn zho", "Chinese"),
}
_SHORT = {long: short for short, (longs, _) in _LANGUAGES.items() for long in longs.split()}


def base_language(code: str) -> str:
    """zh-CN, ZH, zho_Hant and >>cmn_Hans<< are all "zh"."""
    base = re.split("[-_]", code.strip().strip("<>_").lower())[0]
    return _SHORT.get(base, base)


def is_traditional(code: str) -> bool:
    return base_language(code) == "zh" and code.strip("<>").lower().endswith(("tw", "hk", "hant"))


def is_simplified(code: str) -> bool:
    return base_language(code) == "zh" and not is_traditional(code)


def language_name(code: str) -> str:
    base = base_language(code)
    if base == "zh":
        return "Traditional Chinese" if is_traditional(code) else "Simplified Chinese"
    return _LANGUAGES[base][1] if base in _LANGUAGES else code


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
    if is_traditional(code) and not is_traditional(name):
        log.warning("the model has no Traditional Chinese, so it is told %s", name)
    return bare[name]
