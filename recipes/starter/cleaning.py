"""Making texts from many sources look alike, and dictionary entries look like words."""

import html
import re
from collections.abc import Iterator

from ncls_cli.text.normalization import normalize
from ncls_cli.text.script import HAN, WIDE_PUNCTUATION, has_han, tidy_spaces
from ncls_cli.text.words import plain_tokens
from recipes.arxiv import sentence_case

_CHINESE = f"[{HAN}{WIDE_PUNCTUATION}]"
_SPACE_BESIDE_CHINESE = re.compile(f"(?<={_CHINESE}) | (?={_CHINESE})")
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_CHINESE_PER_ENGLISH = (0.14, 0.8)  # characters; outside this range a pair is likely misaligned
_ASIDE = re.compile(r"\([^)]*\)|（[^）]*）|\[[^]]*]|<[^>]*>|\b[a-z]+\. ")
_ENGLISH_TERM = re.compile(r"[A-Za-z][A-Za-z'.-]*(?: [A-Za-z][A-Za-z'.-]*){0,2}")
_CHINESE_TERM = re.compile(f"[{HAN}·]{{1,12}}")
_NO_MEANING = re.compile(r"variant of|abbr|surname|see |used in|classifier|\bsb\b|\bsth\b")
# 波莉·巴顿（Polly Barton） would teach a model to expect the English, and to write it.
_ENGLISH_GLOSS = re.compile(f"(?<=[{HAN}》”]) ?[（(] ?([A-Z][^()（）{HAN}]*?) ?[)）]")
_ENGLISH_CAPTION = re.compile(
    r"^(?:Image copyright .{0,40}?)?(?:Image caption|Media caption|Related Story) "
)
_CHINESE_CAPTION = re.compile(
    "^(?:图[片像]版权.{0,40}?)?(?:(?:图[片像]|媒体)(?:说明|标题|字幕)|相关故事)"
)
_PAGE_FURNITURE = re.compile("Image copyright|Media playback|Getty Images|图[片像]版权")
_SPLIT_APOSTROPHE = re.compile(r"(?<=[a-z]) '(?=(?:an|s|e|ao|ang|er)\b)")
_TIGHT_QUOTE = re.compile("(?<=[,.?!]”)(?=[A-Za-z])")
_NARROW_PUNCTUATION = re.compile(f"(?<=[{HAN}])[,?!;:] ?(?![0-9A-Za-z/])")
_AMOUNT = r"\d++(?:[.,]\d+)*+ ?[万亿]*+"
_FORMULA = re.compile(r"\$[!-~]+\$|[\\^]")
_DOLLAR_SIGN = re.compile(
    rf"(?<![A-Za-z\d\\])\$ ?({_AMOUNT})(?![A-Za-z$^\\美])|({_AMOUNT})\$(?![ ]?\d)"
)
_ENGLISH_DASH = re.compile(" [-–] |--|—")
_SHORT_DASH = re.compile(f"(?<=[{HAN}”）]) ?(?:--?|[–—]) ?(?=[{HAN}“])")
_LATIN_WORD = re.compile("[A-Za-z]{2,}")
_GLOSSES = 3  # of an entry, which lists its usual senses first


def clean(text: str) -> str:
    return tidy_spaces(normalize(html.unescape(text)))


def house_style(text: str, language: str) -> str:
    """As the model should write. What it reads keeps the variety that it came with."""
    if language == "zh":
        if not _FORMULA.search(text):
            text = _DOLLAR_SIGN.sub(lambda match: f"{match[1] or match[2]}美元", text)
        return _SPACE_BESIDE_CHINESE.sub("", text)
    return text.translate(_STRAIGHT_QUOTES)


def tidy_pair(en: str, zh: str) -> tuple[str, str]:
    """Without what a web page or a translation service left in them."""
    if _ENGLISH_CAPTION.match(en) and _CHINESE_CAPTION.match(zh):
        en, zh = _ENGLISH_CAPTION.sub("", en), _CHINESE_CAPTION.sub("", zh).strip()
    en = _TIGHT_QUOTE.sub(" ", _SPLIT_APOSTROPHE.sub("'", en))

    def unless_glossed(match: re.Match[str]) -> str:
        return "" if match[1] in en and f"({match[1]}" not in en else match[0]

    zh = _ENGLISH_GLOSS.sub(unless_glossed, zh).replace("％", "%")
    if _ENGLISH_DASH.search(en):
        zh = _SHORT_DASH.sub("——", zh)
    return en, _NARROW_PUNCTUATION.sub(lambda match: chr(ord(match[0][0]) + 0xFEE0), zh)


def in_sentence_case(headline: str, common: set[str]) -> str:
    """In a headline that is in sentence case already, each capital is a name's."""
    if any(word.islower() and len(word) > 4 for word in headline.split()):
        return headline
    return sentence_case(headline, common)


def chinese_length(text: str) -> int:
    """In characters, where a Latin word counts as two."""
    return len(_LATIN_WORD.sub("..", text))


def is_translation(en: str, zh: str) -> bool:
    if _PAGE_FURNITURE.search(en + zh):
        return False
    low, high = _CHINESE_PER_ENGLISH
    return has_han(zh) and not has_han(en) and low * len(en) <= len(zh) <= high * len(en) + 4


def fingerprint(text: str) -> str:
    return "".join(plain_tokens(text))[:120]


def support(summary: str, document: str) -> float:
    """The share of a summary's longer words, or pairs of characters, that its document has."""

    def units(text: str) -> set[str]:
        tokens = plain_tokens(text)
        if has_han(summary):
            return set(map(str.__add__, tokens, tokens[1:]))
        return {token[:5] for token in tokens if len(token) > 3}

    wanted = units(summary)
    return len(wanted & units(document)) / max(1, len(wanted))


def dictionary_pairs(entry: dict[str, str]) -> Iterator[tuple[str, str]]:
    """English and Chinese terms, without the glosses' labels and explanations."""
    en, zh = (_ASIDE.sub("", entry[language]) for language in ("en", "zh"))
    english = [g.split(",")[0].strip().removeprefix("to ") for g in re.split("[/;]", en)]
    english = [g for g in english if _ENGLISH_TERM.fullmatch(g) and not _NO_MEANING.search(g)]
    chinese = [gloss.strip() for gloss in re.split(r"\\n|\\r|[\n,;，；]", zh)]
    for term in english[:_GLOSSES]:
        for other in list(filter(_CHINESE_TERM.fullmatch, chinese))[:_GLOSSES]:
            yield term, other
