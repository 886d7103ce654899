"""The spans of a PDF's pages, by PDFium. It is asked about words and not letters, for speed."""

import ctypes
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pypdfium2
from pypdfium2 import raw

from ncls_cli.documents.pdf.right_to_left import RIGHT_TO_LEFT
from ncls_cli.documents.pdf.spans import UPRIGHT, DrawnPage, Rectangle, Span, direction_of
from ncls_cli.documents.symbols import PRIVATE_CHARACTER, as_drawn
from ncls_cli.errors import BadRecord
from ncls_cli.inputs import damaged
from ncls_cli.text.script import has_han

MAX_PAGE_CHARACTERS = 200_000

# A number is a word of its own, since it may be a superscript. U+FFFE is a hyphen at a line's end.
_WORD = re.compile(r"[0-9]++(?:[.,][0-9]++)*+|[^\s0-9\ufffe]++\ufffe?|\ufffe")
_WORD_GAP = 0.7  # of the font's size: the widest space within a span
_FAINT = 170  # of 255, in each colour
_PICTURE_SHARE, _LEAST_PICTURE_SHARE = 0.5, 0.1  # of a page's area, with and without some text
_STAMP_BYTES = 80  # of text in the middle of a page, which a scanner or a registry may have added
_OUTLINED_LETTERS = 100  # shapes on a page with no text
_FEW = 300  # characters
_MARGIN = 0.12
_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_PASSWORD_FIELD = 1 << 13


@contextmanager
def open_pdf(data: bytes) -> Iterator[Any]:
    """Open a PDF, or raise BadRecord with the reason that it does not open."""
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise BadRecord("it is encrypted; save a copy without its password") from None
        raise BadRecord(damaged("a PDF", error)) from None
    with document:
        document.init_forms()
        yield document


def read_page(document: Any, number: int) -> tuple[DrawnPage, bool]:
    """A page's spans, and whether PDFium failed to name some of its characters."""
    page = document[number]
    try:
        text_page = page.get_textpage()
        reader = _TextReader(text_page.raw)
        drawn = DrawnPage(page.get_bbox(), reader.spans)
        # Looking at each object is slow, and a page of Latin text needs no such check.
        may_lose = reader.has_han or reader.count < max(_FEW, raw.FPDFPage_CountObjects(page))
        lost = may_lose and _has_letters_in_missing_font(page)
        drawn.spans += _filled_in(document, page)
        drawn.is_picture = not lost and _is_picture(page, drawn)
        return drawn, lost or reader.has_unnamed
    finally:
        page.close()


def _has_letters_in_missing_font(page: Any) -> bool:
    """PDFium leaves out a letter that is drawn alone, if neither file nor machine has its font."""
    edges = left, _, right, _ = [ctypes.c_float() for _ in range(4)]
    width = ctypes.c_float()
    for index in range(raw.FPDFPage_CountObjects(page)):
        each = raw.FPDFPage_GetObject(page, index)
        if (font := raw.FPDFTextObj_GetFont(each)) and not raw.FPDFFont_GetIsEmbedded(font):
            raw.FPDFPageObj_GetBounds(each, *edges)
            if right.value - left.value < 0.01:  # as a space is, too
                raw.FPDFFont_GetGlyphWidth(font, ord("中"), 1, width)
                if width.value and not raw.FPDFFont_GetGlyphPath(font, ord("中"), 1):
                    return True
    return False


class _TextReader:
    def __init__(self, handle: Any) -> None:
        self.spans: list[Span] = []
        self.count = raw.FPDFText_CountChars(handle)
        if self.count > MAX_PAGE_CHARACTERS:
            raise BadRecord(f"a page is over the limit of {MAX_PAGE_CHARACTERS:,} characters")
        self._handle = handle
        self._box, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._origin = ctypes.c_double(), ctypes.c_double()
        self._colour = [ctypes.c_uint() for _ in "rgba"]
        self._text = self._characters()
        self.has_han = has_han(self._text)
        self._unnamed: list[int] = []  # the places of the last letters of such words
        self._read_words()
        self.has_unnamed = False
        if self._unnamed and not self._codes_are_unicode():
            self.has_unnamed = any(self._is_unnamed(place - 1) for place in self._unnamed)
            if not self.has_unnamed:
                self._mark_unnamed_signs()
        for span in self.spans:
            if not span.text.isascii():
                # PDFium counts in UTF-16, so a rare character comes in two halves.
                whole = span.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
                span.text = whole.replace("\ufffe", "-")

    def _characters(self) -> str:
        """The text, with each character at the index by which PDFium knows it."""
        buffer = (ctypes.c_ushort * (2 * self.count + 1))()
        length = raw.FPDFText_GetText(self._handle, 0, self.count, buffer) - 1
        text = bytes(buffer)[: 2 * max(length, 0)].decode("utf-16-le", "surrogatepass")
        if length == len(text) == self.count:
            return text
        codes = (raw.FPDFText_GetUnicode(self._handle, place) for place in range(self.count))
        return "".join(chr(min(code, 0x10FFFF)) for code in codes).replace("\x02", "\ufffe")

    def _codes_are_unicode(self) -> bool:
        """A font with no map to Unicode may need none. Then its spaces have the code of a space."""
        spaces = (place + 1 for place in self._unnamed if self._text[place + 1 : place + 2] == " ")
        return any(map(self._is_unnamed, spaces))

    def _is_unnamed(self, place: int) -> bool:
        return raw.FPDFText_HasUnicodeMapError(self._handle, place) == 1

    def _mark_unnamed_signs(self) -> None:
        """A few signs, as in a formula, are not worth a slower library. Their codes are no text."""
        characters = list(self._text)
        for place in self._unnamed:
            if not characters[place].isdigit():
                characters[place] = "\ufffd"
        self._text = "".join(characters)
        self.spans.clear()
        self._read_words()

    def _read_words(self) -> None:
        handle, box, text = self._handle, self._box, self._text
        get_box, is_unnamed = raw.FPDFText_GetLooseCharBox, raw.FPDFText_HasUnicodeMapError
        has_right_to_left = RIGHT_TO_LEFT.search(text) is not None
        span, level, done = None, (0.0, 0.0), 0
        for word in _WORD.finditer(text):
            start, end = word.span()
            get_box(handle, start, box)
            first = box.left, box.bottom, box.right, box.top
            get_box(handle, end - 1, box)
            last = box.left, box.bottom, box.right, box.top
            if is_unnamed(handle, end - 1) == 1:
                self._unnamed.append(end - 1)
            after_space, done = start > done, end
            if span and span.direction is not UPRIGHT and span.direction:
                first, last = span.direction.turned(first), span.direction.turned(last)
            if (
                span
                and first[1::2] == last[1::2] == level
                and -0.3 * span.size < first[0] - span.right < _WORD_GAP * span.size
                and last[2] - first[0] < 1.3 * span.size * (end - start)
                and not (has_right_to_left or "\uf020" <= word[0] < "\uf100")
            ):
                span.text += f" {word[0]}" if after_space else word[0]
                span.right = last[2]
            else:
                span, level = self._add_word(start, end, after_space, has_right_to_left)

    def _add_word(
        self, start: int, end: int, after_space: bool, by_letter: bool
    ) -> tuple[Span, tuple[float, float]]:
        """Start a span. Returns the last one, and the bottom and top of its letters."""
        span, first = self._letter(start)
        span.after_space = after_space
        self.spans.append(span)
        if end - start > 1:
            last = self._turned_box(end - 1, span)
            is_level = abs(last[3] - first[3]) + abs(last[1] - first[1]) < 0.15 * span.size
            is_whole = is_level and first[0] <= last[0] < first[0] + 1.3 * span.size * (end - start)
            if span.direction is None or (is_whole and not by_letter):
                span.text, span.right = self._text[start:end], last[2]
            else:
                for place in range(start + 1, end):
                    if "\udc00" <= self._text[place] <= "\udfff":
                        span.text += self._text[place]
                    else:
                        span, first = self._letter(place)
                        self.spans.append(span)
        return span, first[1::2]

    def _turned_box(self, place: int, span: Span) -> Rectangle:
        box = self._box
        raw.FPDFText_GetLooseCharBox(self._handle, place, box)
        return (span.direction or UPRIGHT).turned((box.left, box.bottom, box.right, box.top))

    def _letter(self, place: int) -> tuple[Span, Rectangle]:
        handle, matrix, (x, y), colour = self._handle, self._matrix, self._origin, self._colour
        raw.FPDFText_GetMatrix(handle, place, matrix)
        raw.FPDFText_GetCharOrigin(handle, place, x, y)
        scale = raw.FPDFText_GetFontSize(handle, place)
        a, b, c, d = matrix.a * scale, matrix.b * scale, matrix.c * scale, matrix.d * scale
        direction = direction_of(a, b, c, d)
        _, _, up_x, up_y = direction or UPRIGHT
        baseline = up_x * x.value + up_y * y.value
        span = Span(self._text[place], 0, 0, baseline, math.hypot(c, d), direction)
        box = self._turned_box(place, span)
        span.left, span.right = box[0], box[2]
        if span.size < 0.2 * (box[3] - box[1]) or not span.size:  # a font with a scale of its own
            span.size = max(box[3] - box[1], 0.1)
        if raw.FPDFText_GetFillColor(handle, place, *colour):
            red, green, blue, alpha = colour
            span.is_faint = alpha.value < _FAINT or min(red.value, green.value, blue.value) > _FAINT
        if PRIVATE_CHARACTER.match(span.text):
            self._name_symbol(place)
            span.text = self._text[place]
        return span, box

    def _name_symbol(self, place: int) -> None:
        """Word writes a letter of the Symbol font as a private character."""
        name = ctypes.create_string_buffer(200)
        raw.FPDFText_GetFontInfo(self._handle, place, name, len(name), None)
        font = "symbol" if b"symbol" in name.value.lower() else "wingdings"
        text = self._text
        self._text = text[:place] + as_drawn(text[place], font) + text[place + 1 :]


def _filled_in(document: Any, page: Any) -> Iterator[Span]:
    """The values of a form's fields, and text that was typed onto the page."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            text, box = _annotation_text(document, annotation), raw.FS_RECTF()
            if text.strip() and raw.FPDFAnnot_GetRect(annotation, box):
                bottom, top = sorted((box.bottom, box.top))
                size = max(1, min(10, top - bottom))
                baseline = max(top - 3 * size, (bottom + top) / 2 - 0.3 * size)
                right = min(box.right, box.left + 0.6 * size * len(text))
                text = " ".join(text.split())
                yield Span(
                    text, box.left, right, baseline, size, after_space=True, is_filled_in=True
                )
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _annotation_text(document: Any, annotation: Any) -> str:
    kind, form = raw.FPDFAnnot_GetSubtype(annotation), document.formenv
    if raw.FPDFAnnot_GetFlags(annotation) & (
        raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
    ):
        return ""
    if kind == raw.FPDF_ANNOT_FREETEXT:
        return _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if kind != raw.FPDF_ANNOT_WIDGET:
        return ""
    field = raw.FPDFAnnot_GetFormFieldType(form, annotation) if form else -1
    if field < 0:  # the file does not list it among its form's fields
        return _string(raw.FPDFAnnot_GetStringValue, annotation, b"V")
    if field in _BOXES:
        return "☑" if raw.FPDFAnnot_IsChecked(form, annotation) else "☐"
    if raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & _PASSWORD_FIELD:
        return ""
    chosen = [
        _string(raw.FPDFAnnot_GetOptionLabel, form, annotation, option)
        for option in range(raw.FPDFAnnot_GetOptionCount(form, annotation))
        if raw.FPDFAnnot_IsOptionSelected(form, annotation, option)
    ]
    return ", ".join(chosen) or _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)


def _string(function: Any, *arguments: Any) -> str:
    """Call a function of PDFium's twice: for the length of its string, and then for the string."""
    length = function(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (length // 2 + 1))()
    function(*arguments, buffer, length)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")


def _is_picture(page: Any, drawn: DrawnPage) -> bool:
    left, bottom, right, top = drawn.box
    margin = _MARGIN * (top - bottom)
    size = 0
    for span in drawn.spans:
        in_margin = span.direction is UPRIGHT and not bottom + margin < span.baseline < top - margin
        if (
            span.direction
            and not in_margin
            and (size := size + len(span.text.encode())) > _STAMP_BYTES
        ):
            return False
    covered, shapes = 0.0, 0
    for each in page.get_objects():
        shapes += each.type == raw.FPDF_PAGEOBJ_PATH
        if each.type == raw.FPDF_PAGEOBJ_IMAGE:
            while each.container is not None:  # its own place is relative to that
                each = each.container
            x0, y0, x1, y1 = each.get_bounds()
            covered += (x1 - x0) * (y1 - y0)
    share = _PICTURE_SHARE if size else _LEAST_PICTURE_SHARE
    is_outlined = not drawn.spans and shapes > _OUTLINED_LETTERS
    return is_outlined or covered > share * (right - left) * (top - bottom)
