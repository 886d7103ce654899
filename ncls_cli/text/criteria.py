"""Where to cut long text for translation: the criteria of Cettolo and Federico 2006.

Lengths are in words, punctuation included. A cut is given as the number of words before it.
"""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Literal, get_args

from ncls_cli.records import Text, join_segments
from ncls_cli.text.measures import unit_beside
from ncls_cli.text.rare_numerals import find_all_numerals
from ncls_cli.text.script import has_han
from ncls_cli.text.sentences import CLOSERS, sentence_spans, split_sentences
from ncls_cli.text.words import word_spans

Criterion = Literal["sentence", "given", "strong-punct", "fixed", "punct-len", "punct-max"]
CRITERIA: tuple[Criterion, ...] = get_args(Criterion)
LENGTH_CRITERIA = ("fixed", "punct-len", "punct-max")

NO_MARK, WEAK, STRONG = range(3)
_MARKS = {
    **dict.fromkeys(".!?。！？．｡।॥؟۔։።፧။។", STRONG),
    **dict.fromkeys(",;:-–—，；：、－،؛", WEAK),
}
_CLAUSE_ENDS = ",;，；"
_CLOSING_WORDS = {*CLOSERS, "''", "-rrb-", "-RRB-"}
_SIGN = re.compile("(?:(?<![A-Za-z0-9])[-−+±]|负|零下)$")
_COUNTER = re.compile("°|[月日号点时度折成倍]")  # units that have no size of their own
_ALPHANUMERIC = re.compile(r"[^\W_]")


def segment(
    text: Text, criterion: Criterion, length: int | None = None, language: str | None = None
) -> list[str]:
    """Slices of the text, none empty, that rejoin to it apart from white space at the cuts."""
    if criterion == "given":
        given = text.split("\n") if isinstance(text, str) else text
        return [piece.strip() for piece in given if piece.strip()]
    text = join_segments(text)
    if criterion == "sentence":
        return split_sentences(text)
    words = Words(text, language)
    if criterion == "strong-punct":
        return words.cut(_strong_punct(words.marks))
    assert length is not None and length > 0
    find_cuts = {"fixed": _fixed, "punct-len": _punct_len, "punct-max": _punct_max}[criterion]
    return words.cut(find_cuts(words, length))


def pieces(text: str, length: int) -> list[str]:
    """Cut by punct-max, but not after an abbreviation, as the paper's criterion would."""
    words = Words(text, None)
    words.respect_sentences()
    return words.cut(_punct_max(words, length))


def clauses(sentence: str, length: int) -> list[str]:
    """Cut by punct-len, but rather where a clause ends than between the items of a list."""
    words = Words(sentence, None)
    words.respect_sentences()
    for cut, start in enumerate(words.starts, 1):
        if words.marks[cut] and sentence[start] in _CLAUSE_ENDS:
            words.marks[cut] = STRONG
    return words.cut(_punct_len(words, length))


class Words:
    """Where a text's words start, and the breaks that its punctuation offers."""

    def __init__(self, text: str, language: str | None) -> None:
        self._text = text
        self.starts = array("q")
        # marks[n] is the kind of break, if any, that punctuation offers after n words.
        self.marks = bytearray(1)
        open_quote = False
        mark = NO_MARK  # the strongest in the current run of marks and closers
        for start, end in word_spans(text, language):
            word = text[start:end]
            closes = word in _CLOSING_WORDS
            if word in "\"'":
                attached = not text[start - 1 : start].isspace() and self._is_gap(end)
                closes = attached or (word == '"' and open_quote)
                if word == '"':
                    open_quote = not open_quote
            own = self._mark(word, start)
            if own or closes:
                mark = max(mark, own)
                self.marks[-1] = NO_MARK  # the break moves to the end of the run
            else:
                mark = NO_MARK
            self.starts.append(start)
            self.marks.append(mark if mark and self._may_break(start, end) else NO_MARK)

    def _mark(self, word: str, start: int) -> int:
        if word[0] == "-" and (word.strip("-") or (word == "-" and not self._is_gap(start - 1))):
            return NO_MARK  # a bracket's name, or the hyphen of "pre- and post-"
        return _MARKS.get(word[0], NO_MARK)

    def _is_gap(self, place: int) -> bool:
        return not self._text[place : place + 1].strip()

    def _may_break(self, start: int, end: int) -> bool:
        """Not inside an address or a formula, where an ASCII mark has no space after it."""
        around = self._text[max(0, start - 2) : end + 1]
        unspaced = has_han(around) or not self._text[start].isascii()
        return self._is_gap(end) or unspaced or self._text[start:end] == "--"

    def respect_sentences(self) -> None:
        """Inside a sentence, a full stop is no break, and a question mark is a weak one."""
        ends = {bisect_left(self.starts, end) for _, end in sentence_spans(self._text)}
        for cut, start in enumerate(self.starts, 1):
            if self.marks[cut] == STRONG and cut not in ends:
                self.marks[cut] = NO_MARK if self._text[start] == "." else WEAK

    def outside_amounts(self, cut: int, previous: int) -> int:
        """Move a cut that would part a number from its sign or unit: back, if there is room."""
        before = after = cut
        while before in self._inside_amounts:
            before -= 1
        while after in self._inside_amounts:
            after += 1
        return before if before > previous else after

    @cached_property
    def _inside_amounts(self) -> set[int]:
        text, cuts = self._text, set[int]()
        for numeral in find_all_numerals(text):
            start, end = numeral.start, numeral.end
            if marked := unit_beside(text, start, end):
                start, end = marked.start, marked.end
            if sign := _SIGN.search(text, max(0, start - 2), start):
                start = sign.start()
            if counter := _COUNTER.match(text, end):
                end = counter.end()
            cuts.update(range(bisect_right(self.starts, start), bisect_left(self.starts, end)))
        return cuts

    def cut(self, cuts: Iterable[int]) -> list[str]:
        """Cut the text after these numbers of words. Punctuation alone joins its neighbour."""
        text, count = self._text, len(self.starts)
        places = [0, *(self.starts[cut] for cut in cuts if cut < count), len(text)]
        worded = [
            start for start, end in pairwise(places) if _ALPHANUMERIC.search(text, start, end)
        ]
        pieces = (text[start:end].strip() for start, end in pairwise([0, *worded[1:], len(text)]))
        return [piece for piece in pieces if piece]


def _strong_punct(marks: bytearray) -> Iterator[int]:
    return (cut for cut, mark in enumerate(marks) if mark == STRONG)


def _fixed(words: Words, length: int) -> Iterator[int]:
    start = 0
    while start + length < len(words.marks):
        start = words.outside_amounts(start + length, start)
        yield start


def _punct_len(words: Words, length: int) -> Iterator[int]:
    marks = words.marks
    start, count = 0, len(marks) - 1
    reach = (length - 1) // 2  # lengths lie strictly between LEN/2 and 3 LEN/2
    while 2 * (count - start) >= 3 * length:
        centre = start + length
        window = range(centre - reach, centre + reach + 1)
        # The strongest mark, then the nearest to the centre, then the earlier.
        *_, best = min((-marks[cut], abs(cut - centre), cut) for cut in window)
        start = words.outside_amounts(best, start)
        yield start


def _punct_max(words: Words, length: int) -> Iterator[int]:
    marks, start = words.marks, 0
    for end in (*_strong_punct(marks), len(marks) - 1):
        while end - start > length:
            weak = marks.rfind(WEAK, start + 1, start + length + 1)
            start = min(end, words.outside_amounts(weak if weak > 0 else start + length, start))
            yield start
        start = end
        yield end
