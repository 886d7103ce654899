"""The formatting that applies to a paragraph or a run, through its chain of styles."""

import re
from xml.etree.ElementTree import Element

from ncls_cli.documents.docx.package import value_of
from ncls_cli.text.roles import Role

Properties = dict[str, Element]

_OFF = ("0", "false", "off")
# These are the names of Word's own styles, which it stores in English in every language.
_ROLES: dict[str, Role] = {
    r"heading \d|toc \d|toc heading|subtitle": "heading",
    "caption|table of figures|(?:image|table) caption": "caption",
    "author|date": "byline",
    "html preformatted|source code": "code",
}


class Styles:
    def __init__(self, part: Element) -> None:
        self._styles = {style.get("styleId", ""): style for style in part.findall("style")}
        self._inherited: dict[tuple[str, str], Properties] = {}

    def name(self, style: str) -> str:
        """A style's name in lower case, from its id."""
        return value_of(self._styles.get(style), "name", style).lower()

    def role(self, style: str) -> Role | None:
        """What a paragraph of this style is, if it is not running text."""
        name = self.name(style)
        return next((role for names, role in _ROLES.items() if re.fullmatch(names, name)), None)

    def of_run(self, run: Element, paragraph_style: str) -> Properties:
        """A run's own properties, over those of its style and its paragraph's."""
        inherited = self.inherited(paragraph_style, "rPr")
        own = {each.tag: each for group in run.findall("rPr") for each in group}
        if "rStyle" in own:
            inherited = inherited | self.inherited(own["rStyle"].get("val", ""), "rPr")
        return inherited | own

    def inherited(self, style: str, group: str) -> Properties:
        """The properties that a style gives to runs ("rPr") or to paragraphs ("pPr")."""
        if (style, group) not in self._inherited:
            found: Properties = {}
            self._inherited[style, group] = found  # a style may be based on itself
            if (element := self._styles.get(style)) is not None:
                found |= self.inherited(value_of(element, "basedOn"), group)
                found |= {each.tag: each for each in element.iterfind(f"{group}/*")}
        return self._inherited[style, group]


def is_on(properties: Properties, name: str) -> bool:
    """Whether a switch such as "strike" is there, and is not set to off."""
    return name in properties and properties[name].get("val") not in _OFF
