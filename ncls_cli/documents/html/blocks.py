"""The text that a browser would show of a page, as paragraphs inside nested boxes."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from selectolax.lexbor import LexborNode

from ncls_cli.documents.article import table_row
from ncls_cli.documents.html.styles import hidden_by_attributes
from ncls_cli.documents.inline import BASELINE, GAP, LOWER, RAISE, plain_line
from ncls_cli.text.roles import Role
from ncls_cli.text.unwrapping import looks_like_prose, unwrap_prose


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


HEADINGS = _tags("h1 h2 h3 h4 h5 h6")
_BLOCKS = HEADINGS | _tags(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset "
    "figcaption figure footer form header hgroup hr legend li main menu nav ol p pre section "
    "summary table td th tr ul"
)
_NOT_TEXT = _tags(
    "annotation annotation-xml audio button canvas datalist embed head iframe img input map "
    "noembed noframes object rp rt script select style svg template textarea title video"
)
_STRUCK_OUT = _tags("del s strike")
_AROUND = {
    **{"sup": (RAISE, BASELINE), "sub": (LOWER, BASELINE), "q": ("“", "”"), "msqrt": ("√(", ")")},
    **dict.fromkeys(("mn", "time", "label", "mtd"), (GAP, GAP)),
}
# What stands around the second part of a formula in MathML.
_AROUND_SECOND = {"msup": (RAISE, BASELINE), "msub": (LOWER, BASELINE), "mfrac": ("/", "")}
_ROLES: dict[str, Role] = {
    **dict.fromkeys(HEADINGS, "heading"),
    "figcaption": "caption",
    "caption": "caption",
}
_CAPTION_CLASS = re.compile(r"caption|credit$|(?:img|image|pic|photo)[-_]?(?:desc|alt|title|info)")
_BYLINE_CLASS = re.compile(r"byline|timestamp|(?:post|entry|article)[-_]+(?:meta|date|info)\b")
_NOTE_CLASS = re.compile(r"\b(?:footnotes?|references)\b")
_LIKE_CAPTION = re.compile(r"[^。！？.!?]{3,60}(?<![，：；、,:;])")  # if it is under a picture
_SET_APART = re.compile(
    r"display *: *(?!inline *(?:;|$))|float *: *[lr]|(?:margin|padding)[^;]*[1-9]"
)
_ON_ITS_OWN_LINE = re.compile(r"display *: *(?:block|flex|table)")
_ICONS = re.compile("[\ue000-\uf8ff]")  # private characters, which a site's own font draws
_BLANK = f" \t\r\n\xa0\u3000{GAP}"
_MOST_IN_A_CELL = 3  # paragraphs. A table with more in a cell lays out the page.
_MOST_SPANNED = 50


@dataclass(eq=False, slots=True)
class Box:
    """A block element, which holds the paragraphs from `start` up to `end`."""

    tag: str
    parent: "Box | None"
    start: int
    end: int = 0
    classes: str = ""  # with its ARIA role and its itemprop, in lower case
    id: str = ""
    role: Role | None = None


@dataclass(slots=True)
class Block:
    """A paragraph, in its innermost box."""

    text: str
    box: Box
    linked: int = 0  # how many of its characters are in links
    role: Role | None = None
    is_row: bool = False
    opens_with_link: bool = False


@dataclass
class _Table:
    has_columns: bool = False
    holds_table: bool = False
    cells: list[tuple[Box, int, int]] = field(default_factory=list)  # with columns and rows spanned
    spanned_rows: dict[int, int] = field(default_factory=dict)  # by column: how many are to come


class Page:
    """Walks a page once. `boxes` lists each box before those that it holds."""

    def __init__(
        self,
        body: LexborNode,
        hidden: frozenset[int] | None = frozenset(),
        numbers_lists: bool = False,
    ) -> None:
        """`hidden` has the elements that a style sheet hides. With None, hidden text is read."""
        self.blocks: list[Block] = []
        self.boxes: list[Box] = []
        self._hidden, self._numbers_lists = hidden, numbers_lists
        self._box = Box("html", None, 0)
        self._pieces: list[str] = []
        self._linked = self._open_links = self._open_pres = 0
        self._opens_with_link = self._after_picture = False
        self._label = ""  # a list's number, which waits for its item's first text
        self._counters: dict[Box, int] = {}
        self._tables: list[_Table] = []
        # Each step is a node to enter, text to add or an element's end. Pages nest too deeply for
        # recursion.
        self._steps: list[LexborNode | str | Callable[[], None]] = [body]
        while self._steps:
            step = self._steps.pop()
            if isinstance(step, LexborNode):
                self._enter(step)
            elif isinstance(step, str):
                self._pieces.append(step)
            else:
                step()

    def _enter(self, node: LexborNode) -> None:
        tag = node.tag or ""
        if tag == "-text":
            text = node.text_content or ""
            if self._open_links and (length := len(text.strip())):
                if not self._linked:
                    self._opens_with_link = not "".join(self._pieces).strip(_BLANK)
                self._linked += length
            self._pieces.append(text)
            return
        if tag == "br":
            if self._open_pres:
                self._pieces.append("\n")
            else:
                self._end_paragraph()
            return
        if tag in _NOT_TEXT or tag in _STRUCK_OUT:
            self._pieces.append(GAP)
            self._after_picture |= tag == "img" and self._box.tag not in ("li", "td")
            return
        is_comment = tag.startswith("-")
        if is_comment or (tag == "noscript" and self._hidden is not None):
            return
        attributes = node.attributes
        if self._hidden is not None and (
            hidden_by_attributes(tag, attributes) or node.mem_id in self._hidden
        ):
            return
        style = (attributes.get("style") or "").lower()
        if "line-through" in style:
            self._pieces.append(GAP)
            return
        children = list(node.iter(include_text=True))
        classes = (attributes.get("class") or "").lower()
        if tag in _BLOCKS or (classes and _CAPTION_CLASS.search(classes)):
            self._open_box(tag, classes, attributes)
        elif tag == "a" and "href" in attributes:
            self._open_links += 1
            self._steps.append(self._close_link)
        elif around := _around(tag, style):
            self._pieces.append(around[0])
            self._steps.append(around[1])
        elif tag in _AROUND_SECOND and len(parts := list(node.iter())) == 2:
            before, after = _AROUND_SECOND[tag]
            self._steps += [after, parts[1], before, parts[0]]
            return
        self._steps += reversed(children)

    def _close_link(self) -> None:
        self._open_links -= 1

    def _open_box(self, tag: str, classes: str, attributes: dict[str, str | None]) -> None:
        self._end_paragraph()
        for name in ("role", "itemprop"):
            if value := attributes.get(name):
                classes += f" {value.lower()}"
        parent = self._box
        role = _ROLES.get(tag) or _role_by_class(classes)
        if parent.role and (role is None or parent.role != "heading"):
            role = parent.role
        name = (attributes.get("id") or "").lower()
        box = self._box = Box(tag, parent, len(self.blocks), 0, classes, name, role)
        self.boxes.append(box)
        self._steps.append(partial(self._close_box, box))
        if tag == "pre":
            self._open_pres += 1
        elif tag == "table":
            for outer in self._tables[-1:]:
                outer.holds_table = True
            self._tables.append(_Table())
        elif tag in ("td", "th") and self._tables:
            columns, rows = (_number(attributes.get(name), 1) for name in ("colspan", "rowspan"))
            self._tables[-1].cells.append((box, min(columns, _MOST_SPANNED), rows))
        elif tag == "ol" and (self._numbers_lists or "start" in attributes):
            self._counters[box] = _number(attributes.get("start"), 1)
        elif tag == "li" and parent in self._counters:
            number = _number(attributes.get("value"), self._counters[parent])
            self._label += f"{number}. "
            self._counters[parent] = number + 1

    def _close_box(self, box: Box) -> None:
        self._end_paragraph()
        if box.tag == "pre":
            self._open_pres -= 1
        elif box.tag == "table":
            self._tables.pop()
        elif box.tag == "tr" and self._tables:
            self._join_cells(box, self._tables[-1])
        elif box.tag == "li" and self._label:
            self.blocks.append(Block(self._label.strip(), box))
            self._label = ""
        box.end = len(self.blocks)
        assert box.parent is not None
        self._box = box.parent

    def _end_paragraph(self) -> None:
        if not self._pieces:
            return
        text, linked, role = "".join(self._pieces), self._linked, self._box.role
        self._pieces.clear()
        self._linked = 0
        if not text.strip(_BLANK):
            return
        text = _ICONS.sub(GAP, text)
        if self._after_picture and not (role or linked) and _LIKE_CAPTION.fullmatch(text.strip()):
            role = "caption"
        self._after_picture = False
        lines = [text]
        if self._open_pres:
            if not looks_like_prose(text):
                role = role or "code"
            lines = (text if role == "code" else unwrap_prose(text)).split("\n")
        for line in filter(None, map(plain_line, lines)):
            block = Block(self._label + line, self._box, linked // len(lines), role)
            block.opens_with_link = bool(linked) and self._opens_with_link
            self.blocks.append(block)
            self._label = ""

    def _join_cells(self, row: Box, table: _Table) -> None:
        """Make one paragraph of a row of data."""
        cells, table.cells = table.cells, []
        holds_table, table.holds_table = table.holds_table, False
        if holds_table or any(box.end - box.start > _MOST_IN_A_CELL for box, _, _ in cells):
            return
        above, texts = table.spanned_rows, list[str]()
        table.spanned_rows = {column: rows - 1 for column, rows in above.items() if rows > 1}
        for box, columns, rows in cells:
            while len(texts) in above:
                texts.append("")
            if rows > 1:
                table.spanned_rows |= {len(texts) + each: rows - 1 for each in range(columns)}
            texts.append(" ".join(block.text for block in self.blocks[box.start : box.end]))
            texts += [""] * (columns - 1)
        filled = sum(map(bool, texts))
        table.has_columns |= filled > 1
        if filled and table.has_columns:
            linked = sum(block.linked for block in self.blocks[row.start :])
            self.blocks[row.start :] = [Block(table_row(texts), row, linked, row.role, True)]
            while self.boxes[-1] is not row:
                self.boxes.pop()


def _around(tag: str, style: str) -> tuple[str, str] | None:
    if "vertical-align" in style and (shift := re.search(r"vertical-align: ?(sup|sub)", style)):
        tag = shift[1]
    elif style and _SET_APART.search(style):
        return (" ", " ") if _ON_ITS_OWN_LINE.search(style) else _AROUND.get(tag, (GAP, GAP))
    return _AROUND.get(tag)


def _role_by_class(classes: str) -> Role | None:
    if not classes or "has-" in classes or "with-" in classes:  # these describe a wrapper
        return None
    if _CAPTION_CLASS.search(classes):
        return "caption"
    if _BYLINE_CLASS.search(classes):
        return "byline"
    return "note" if _NOTE_CLASS.search(classes) else None


def _number(text: str | None, default: int) -> int:
    text = (text or "").strip()
    return int(text) if text.isdecimal() and len(text) < 10 else default
