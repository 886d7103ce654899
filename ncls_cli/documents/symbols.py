"""The characters that the Symbol and Wingdings fonts draw in place of ordinary ones."""

import re

_PRIVATE = 0xF000  # Office stores a character of such a font at this code plus its own

_SYMBOL = {
    **{0x22: "∀", 0x24: "∃", 0x27: "∋", 0x2A: "∗"},
    **dict(enumerate("≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼", 0x40)),
    **dict(enumerate("€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…", 0xA0)),
    **dict(enumerate("ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑", 0xC0)),
    **{0xF1: "〉", 0xF2: "∫"},
}
_WINGDINGS = {
    **dict(enumerate("①②③④⑤⑥⑦⑧⑨⑩", 0x81)),
    **{0x4A: "☺", 0x4C: "☹", 0x6F: "☐", 0x78: "☒", 0xA8: "☐", 0xDF: "←", 0xE0: "→", 0xE8: "→"},
    **dict(enumerate("✗✓☒☑", 0xFB)),
}
_WINGDINGS_2 = {0x4F: "✗", 0x50: "✓", 0x51: "☒", 0x52: "☑", 0x53: "☒", 0x54: "☒", 0xA3: "☐"}
_PICTURES = {
    "wingdings": _WINGDINGS,
    "wingdings 2": _WINGDINGS_2,
    "wingdings 3": {},
    "webdings": {},
}

PRIVATE_CHARACTER = re.compile("[\uf020-\uf0ff]")


def as_drawn(text: str, font: str) -> str:
    """What a person sees of text in this font. A picture that has no character becomes a bullet."""
    font = font.lower()
    if font != "symbol" and font not in _PICTURES:
        return text
    drawn = []
    for character in text:
        code = ord(character) - (_PRIVATE if PRIVATE_CHARACTER.match(character) else 0)
        if code > 0xFF:
            drawn.append(character)
        elif font == "symbol" or code == ord(" "):
            drawn.append(_SYMBOL.get(code, chr(code)))
        else:
            drawn.append(_PICTURES[font].get(code, "•"))
    return "".join(drawn)
