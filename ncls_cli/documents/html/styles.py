"""Which elements a page hides, as far as its own attributes and style sheets say."""

import re

from selectolax.lexbor import LexborHTMLParser

_HIDES = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|font-size\s*:\s*0(?:px)?\s*(?:;|$)"
)
_FOR_SCREEN_READERS = re.compile(
    r"(?:^| )(?:sr-only|visually-?hidden|screen-reader-text|off-?screen)(?: |$)"
)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_RULE = re.compile(r"([^{}]*+)([{}])")
_PLAIN_SELECTOR = re.compile(r"[a-z]*+[.#][A-Za-z_][\w-]*+")
_NAME = re.compile(r"[.#][\w-]++")
_DISPLAY = re.compile(r"(?<![\w-])display\s*:\s*(\w+)")


def hidden_by_attributes(tag: str, attributes: dict[str, str | None]) -> bool:
    """Whether an element's own attributes hide it."""
    if tag == "dialog":
        return "open" not in attributes
    if not attributes:
        return False
    if "hidden" in attributes:
        return attributes["hidden"] != "until-found"
    style = (attributes.get("style") or "").lower()
    # A size of 0 only closes the spaces between a box's children, which set their own.
    if (hides := _HIDES.search(style)) and (tag == "span" or "font" not in hides[0]):
        return True
    return _FOR_SCREEN_READERS.search(attributes.get("class") or "") is not None


def hidden_by_style_sheets(tree: LexborHTMLParser) -> frozenset[int]:
    """The elements that a rule for one class or id hides, if no other rule could show them."""
    hiding, showing = set[str](), set[str]()
    for sheet in tree.css("style"):
        css = sheet.text()
        if "display" not in css or sheet.attributes.get("media") not in (None, "all", "screen"):
            continue
        opened: list[str] = []  # a selector, after any @media that it is in
        for text, brace in _RULE.findall(_COMMENT.sub("", css) + "}"):
            if brace == "{":
                opened.append(text)
            elif opened:
                selectors = opened.pop()
                display = _DISPLAY.findall(text) if "display" in text else None
                if display and display[-1] != "none":
                    showing.update(_NAME.findall(selectors))
                elif display and not opened:
                    hiding.update(map(str.strip, selectors.split(",")))
    plain = [each for each in hiding if _PLAIN_SELECTOR.fullmatch(each) and each.isascii()]
    if not plain:
        return frozenset()
    hidden = set()
    for node in tree.css(",".join(plain)):
        attributes = node.attributes
        names = [f".{name}" for name in (attributes.get("class") or "").split()]
        names.append(f"#{attributes.get('id')}")
        if showing.isdisjoint(names) and "display" not in (attributes.get("style") or ""):
            hidden.add(node.mem_id)
    return frozenset(hidden)
