"""The body and the notes of a Word document, with its tracked changes accepted."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from ncls_cli.documents.article import Article, Paragraph, table_row
from ncls_cli.documents.docx.equations import equation_text
from ncls_cli.documents.docx.numbering import Numbering
from ncls_cli.documents.docx.package import Package, value_of
from ncls_cli.documents.docx.styles import Styles, is_on
from ncls_cli.documents.inline import GAP, lowered, plain_line, raised
from ncls_cli.documents.symbols import PRIVATE_CHARACTER, as_drawn

_NOT_SHOWN = ("del", "moveFrom", "rt", "pPr", "sdtPr")  # "rt" is pinyin above a character
_MARKS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNREADABLE = {
    "altChunk": "inserted files",
    "OLEObject": "embedded objects",
    "chart": "charts",
    "relIds": "SmartArt diagrams",
}
# Older versions of Word keep a character that has pinyin, or a ring, in the code of a field.
_OVERSTRUCK = re.compile(r"\s*EQ\b.*\\o.*,([^,()]+)\)\s*", re.IGNORECASE)
_TITLE_WITHIN = 5  # paragraphs
_LEAST_SHIFT = 6  # half points; less only evens out a line
_MOST_COLUMNS = 63  # Word's own limit


def read_article(data: bytes, _encoding: str) -> Article:
    """Extract the title, paragraphs, table rows, text boxes and notes of a Word document."""
    package = Package(data)
    reader = _Reader(package)
    paragraphs = list(reader.blocks(package.document))
    article = Article(reader.title, [*paragraphs, *reader.notes()])
    for name, count in reader.unread.items():
        article.warn_of_loss(f"{name} that could not be read: {count}")
    return article


class _Reader:
    def __init__(self, package: Package) -> None:
        self.title = ""
        self.unread = Counter[str]()
        self._package = package
        self._styles = Styles(package.related("styles"))
        self._numbering = Numbering(package.related("numbering"))
        self._cited: dict[tuple[str, str], int] = {}  # each note's number, by its kind and its id
        self._text_boxes: list[Element] = []  # of the paragraph that is being read
        self._field_codes: list[str | None] = []  # for each open field; None once its code is over
        self._box = ""  # the check box of the field that is open
        self._count = 0

    def blocks(self, parent: Element) -> Iterator[Paragraph]:
        """The paragraphs and table rows under an element."""
        carried = ""
        for element in _shown_children(parent):
            if element.tag == "p":
                text = carried + self._paragraph_text(element)
                carried = text if _runs_on(element) else ""
                if not carried:
                    yield from self._paragraph(element, text)
                boxes, self._text_boxes = self._text_boxes, []
                for box in boxes:
                    yield from self.blocks(box)
                continue
            if carried and element.tag in ("tbl", "sdt"):
                yield Paragraph(carried)
                carried = ""
            if element.tag == "tbl":
                yield from self._table(element)
            elif element.tag in _UNREADABLE:
                self.unread[_UNREADABLE[element.tag]] += 1
            else:
                yield from self.blocks(element)
        if carried:
            yield Paragraph(carried)

    def notes(self) -> Iterator[Paragraph]:
        """The footnotes and endnotes that the body has cited."""
        notes = {
            (kind, note.get("id")): note
            for kind in {kind for kind, _ in self._cited}
            for note in self._package.related(f"{kind}s")
        }
        for key, number in list(self._cited.items()):
            if key in notes:
                text = " ".join(paragraph.text for paragraph in self.blocks(notes[key]))
                yield Paragraph(f"[{number}] {text}", "note")

    def _paragraph(self, element: Element, text: str) -> Iterator[Paragraph]:
        style = value_of(element, "pPr/pStyle")
        if not text.strip(f" \n{GAP}") and element.find("pPr/rPr/vanish") is not None:
            return
        label = self._label(element, style)
        if not plain_line(text):
            return
        text = f"{label} {text}" if label else text
        name = self._styles.name(style)
        is_title = name == "title" or (name == "heading 1" and not self._count)
        if is_title and not self.title and self._count < _TITLE_WITHIN:
            self.title = text
            yield Paragraph(text)
        else:
            yield from (Paragraph(line, self._styles.role(style)) for line in text.split("\n"))
        self._count += 1

    def _label(self, paragraph: Element, style: str) -> str:
        own, inherited = (
            paragraph.find("pPr/numPr"),
            self._styles.inherited(style, "pPr").get("numPr"),
        )
        list_id = value_of(own, "numId", value_of(inherited, "numId"))
        depth = value_of(own, "ilvl", value_of(inherited, "ilvl", "0"))
        return self._numbering.label(list_id, int(depth))

    def _table(self, table: Element) -> Iterator[Paragraph]:
        rows = []
        for row in _descendants(table, "tr"):
            if row.find("trPr/del") is None:
                cells: list[list[Paragraph]] = [[]] * _columns(row, "trPr/gridBefore", 0)
                for cell in _descendants(row, "tc"):
                    cells.append(list(self.blocks(cell)))
                    cells += [[]] * (_columns(cell, "tcPr/gridSpan", 1) - 1)
                rows.append(cells)
        is_frame = all(sum(map(bool, cells)) < 2 for cells in rows)  # only a border around text
        for cells in rows:
            if is_frame or not any(cells[1:]):
                yield from (paragraph for cell in cells for paragraph in cell)
            else:
                yield Paragraph(table_row([" ".join(each.text for each in cell) for cell in cells]))

    def _paragraph_text(self, paragraph: Element) -> str:
        return "".join(self._inline(paragraph, value_of(paragraph, "pPr/pStyle")))

    def _inline(self, parent: Element, style: str) -> Iterator[str]:
        for element in _shown_children(parent):
            if element.tag == "r":
                yield self._run(element, style)
            elif element.tag in ("oMath", "oMathPara"):
                yield equation_text(element)
            elif element.tag == "txbxContent":
                self._text_boxes.append(element)
            elif element.tag in _UNREADABLE:
                self.unread[_UNREADABLE[element.tag]] += 1
            else:
                yield from self._inline(element, style)

    def _run(self, run: Element, style: str) -> str:
        properties = self._styles.of_run(run, style)
        font = properties["rFonts"].get("ascii", "") if "rFonts" in properties else ""
        fields = [
            self._field(element) for element in run if element.tag in ("fldChar", "instrText")
        ]
        if is_on(properties, "vanish") or any(code is not None for code in self._field_codes):
            return ""
        if is_on(properties, "strike") or is_on(properties, "dstrike"):
            return GAP
        text = "".join(
            [*fields, *(self._piece(each, font, style) for each in _shown_children(run))]
        )
        shift = _shift(properties)
        if shift == "superscript" and "\n" not in text:
            return raised(text)
        return lowered(text) if shift == "subscript" and "\n" not in text else text

    def _piece(self, element: Element, font: str, style: str) -> str:
        tag = element.tag
        if tag == "t":
            text = as_drawn(element.text or "", font)
            return PRIVATE_CHARACTER.sub(lambda match: as_drawn(match[0], "symbol"), text)
        if tag == "sym":
            return as_drawn(chr(int(element.get("char", "20"), 16)), element.get("font", ""))
        if tag in ("footnoteReference", "endnoteReference"):
            note = tag.removesuffix("Reference"), element.get("id", "")
            return f"[{self._cited.setdefault(note, len(self._cited) + 1)}]"
        if tag in ("drawing", "pict", "object", "ruby"):
            return "".join(self._inline(element, style)) + GAP
        return _MARKS.get(tag, "")

    def _field(self, element: Element) -> str:
        """Follow the fields, of which a person sees the result and not the code."""
        codes, mark = self._field_codes, element.get("fldCharType")
        if mark == "begin":
            codes.append("")
            self._box = _check_box(element)
        elif codes and mark == "separate":
            codes[-1] = None
        elif codes and mark == "end":
            overstruck = _OVERSTRUCK.fullmatch(codes.pop() or "")
            box, self._box = self._box, ""
            return overstruck[1] if overstruck else box
        elif codes and codes[-1] is not None:
            codes[-1] += element.text or ""
        return ""


def _shift(properties: Mapping[str, Element]) -> str | None:
    """Text may also be raised or lowered by hand, by so many half points."""
    if "vertAlign" in properties and properties["vertAlign"].get("val") != "baseline":
        return properties["vertAlign"].get("val")
    position = properties["position"].get("val", "") if "position" in properties else ""
    if not re.fullmatch(r"-?\d{1,4}", position) or abs(int(position)) < _LEAST_SHIFT:
        return None
    return "superscript" if int(position) > 0 else "subscript"


def _check_box(field: Element) -> str:
    """The box of a form, which is drawn in place of a field's result."""
    box = field.find("ffData/checkBox")
    if box is None:
        return ""
    states = {each.tag: each for each in box}
    return "☑" if is_on(states, "checked" if "checked" in states else "default") else "☐"


def _shown_children(parent: Element) -> Iterator[Element]:
    for element in parent:
        if element.tag == "AlternateContent":  # the same thing, for each version of Word
            for choice in element[:1]:
                yield from _shown_children(choice)
        elif element.tag not in _NOT_SHOWN:
            yield element


def _descendants(parent: Element, tag: str) -> Iterator[Element]:
    """The nearest elements with this tag. A content control may be wrapped around them."""
    for element in _shown_children(parent):
        if element.tag == tag:
            yield element
        else:
            yield from _descendants(element, tag)


def _columns(element: Element, path: str, default: int) -> int:
    return min(int(value_of(element, path, str(default))), _MOST_COLUMNS)


def _runs_on(paragraph: Element) -> bool:
    """Whether it is a drop capital, or a paragraph whose end has been deleted."""
    frame = paragraph.find("pPr/framePr")
    if frame is not None and frame.get("dropCap", "none") != "none":
        return True
    return paragraph.find("pPr/rPr/del") is not None
