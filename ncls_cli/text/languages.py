"""Language codes, as users type them and as models and services spell them."""

from collections.abc import Collection

from ncls_cli.errors import BadSetting
from ncls_cli.text.script import base_language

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


def known_language(code: str | None) -> str | None:
    """The two-letter code of zho, zh_CN or >>cmn_Hans<<. None for a language not listed here."""
    base = base_language((code or "").strip("<>_"))
    return base if base in _LANGUAGES else _SHORT.get(base)


def is_traditional(code: str) -> bool:
    return known_language(code) == "zh" and code.lower().endswith(("tw", "hk", "hant"))


def language_name(code: str) -> str:
    short = known_language(code)
    if short == "zh":
        return "Traditional Chinese" if is_traditional(code) else "Simplified Chinese"
    return _LANGUAGES[short][1] if short else code


def fill_prompt(prompt: str, source: str | None, target: str | None) -> str:
    """Other braces in a user's prompt are text, so this is no `str.format`."""
    for mark, code in (("{source}", source), ("{target}", target)):
        prompt = prompt.replace(mark, language_name(code) if code else "its own language")
    return prompt


def language_token(code: str, tokens: Collection[str]) -> str:
    """The model's token for a language: zh_CN, __zh__, zho_Hans or >>cmn_Hans<< for zh."""
    bare = {token.strip("<>_"): token for token in sorted(tokens)}
    if code.strip("<>_") in bare and known_language(code) != "zh":
        return bare[code.strip("<>_")]
    base = known_language(code) or base_language(code)
    same = [name for name in bare if (known_language(name) or base_language(name)) == base]
    if not same:
        raise BadSetting(f'the model has no language "{code}"; it has: {", ".join(bare)}')
    script = "Hant" if is_traditional(code) else "Hans"
    return bare[min(same, key=lambda name: (name != code and not name.endswith(script), len(name)))]
