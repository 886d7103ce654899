"""The normal form of text: what every model reads and is trained on, and what words are counted in.

It undoes only what a reader cannot see. NFKC would do more: it turns ， into a comma, and ² into 2.
"""

import re
import unicodedata

# Joiners stay, because emoji and some scripts are spelled with them.
_INVISIBLE = (0xAD, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF, *range(0x202A, 0x202F))
_COMPATIBLE = (
    *(0xA0, *range(0x2000, 0x200B), 0x202F, 0x3000),  # spaces
    *range(0xFB00, 0xFB07),  # ligatures
    *(*range(0xFF10, 0xFF1A), *range(0xFF21, 0xFF3B), *range(0xFF41, 0xFF5B)),  # wide 0-9, A-z
    *range(0x2F00, 0x2FD6),  # Kangxi radicals, which a PDF gives in place of characters
)
# The same of the Radicals Supplement, which NFKC does not know.
_RADICALS = (
    "⺟母⺠民⻄西⻅见⻆角⻉贝⻋车⻑長⻓长⻔门⻘青⻙韦⻚页⻛风"
    "⻜飞⻝食⻢马⻣骨⻤鬼⻥鱼⻦鸟⻧卤⻨麦⻩黄⻬齐⻮齿⻰龙⻳龟"
)

_TABLE = {
    **dict.fromkeys(_INVISIBLE, ""),
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in _COMPATIBLE},
    **dict(zip(map(ord, _RADICALS[::2]), _RADICALS[1::2], strict=True)),
}
_ANY = re.compile(f"[{''.join(map(chr, _TABLE))}]")  # far quicker than translating


def normalize(text: str) -> str:
    """Remove invisible characters, replace look-alikes, and compose accents."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text.translate(_TABLE) if _ANY.search(text) else text)


def without_accents(word: str) -> str:
    if word.isascii():
        return word
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
