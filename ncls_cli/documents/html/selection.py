"""Finding which of a page's paragraphs are its article.

The box that directly holds the most prose is the core. It is widened while that adds more prose
than clutter. What is furniture inside the result is then removed, and its edges are trimmed.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate

from ncls_cli.documents.html.blocks import Block, Box, Page
from ncls_cli.documents.html.furniture import (
    Suspicion,
    has_doubtful_name,
    is_label,
    leads_elsewhere,
    signs_off,
    suspicion_of,
)
from ncls_cli.text.notices import is_notice

_SENTENCE_MARK = re.compile(r"[。！？；，।؟]|[.!?][\"'”’)\]]*+(?: |$|\[)|\w, \w")
_ENDS_SENTENCE = re.compile(r"[.!?。！？…][\"'”’)）」]*$")
_NAMED_AS_ARTICLE = re.compile(
    r"articlebody|(?:article|post|entry|story|news|rich_media)[-_]*(?:body|content|text)|trs_editor"
)
_ONLY_PARAGRAPHS = ("p", "li", "dd", "dt", "blockquote", "pre", "ul", "ol", "dl", "tr")
_SHORTEST_PROSE = 25  # in bytes of UTF-8, by which a Chinese character weighs as much as 3 letters
_SHARES = (1, 0.5, 0.25)  # of a paragraph's weight, for its container and the two above that
_WORTH_WIDENING = 0.25  # of the prose that there is already
_MOSTLY = 0.5
_FAR_FROM_HEADLINE = 0.3  # the weight of prose that comes before the headline
_NOTICES_AT_END = 8  # paragraphs


class _Totals:
    """Sums of a figure of each paragraph, over any box."""

    def __init__(self, figures: Iterable[float]) -> None:
        self._sums = [0, *accumulate(figures)]

    def __call__(self, box: Box) -> float:
        return self.between(box.start, box.end)

    def between(self, start: int, end: int) -> float:
        return self._sums[end] - self._sums[start]


def _size(block: Block) -> int:
    return len(block.text.encode())


def _link_share(block: Block) -> float:
    return min(1, block.linked / len(block.text))


def _prose_in(block: Block) -> float:
    """How much running text a paragraph has."""
    size, share = _size(block), _link_share(block)
    if size < _SHORTEST_PROSE or share > 0.7 or block.role in ("heading", "caption", "byline"):
        return 0
    if is_notice(block.text):
        return 0
    if block.is_row or block.role or not _SENTENCE_MARK.search(block.text):
        return 0.3 * size * (1 - share)
    return size * (1 - share)


def _ancestors(box: Box | None) -> Iterator[Box]:
    while box is not None and box.parent is not None:
        yield box
        box = box.parent


def _holds(box: Box, place: int | None) -> bool:
    return place is not None and box.start <= place < box.end


class Selection:
    """`places` are those of the article's paragraphs, in order."""

    def __init__(self, page: Page, headline: int | None) -> None:
        self._blocks, self._headline = page.blocks, headline
        self._boxes = [box for box in page.boxes if box.end > box.start]
        self._suspects = {
            box: level
            for box in self._boxes
            if (level := suspicion_of(box, page.blocks[box.start]))
        }
        self._weights = list(map(_prose_in, self._blocks))
        self._size = _Totals(map(_size, self._blocks))
        self._links = _Totals(_size(block) * _link_share(block) for block in self._blocks)
        self._prose = _Totals(self._weights)
        self.places: list[int] = []
        if self._blocks:
            core = self._core()
            self._twins = [box for box in self._boxes if self._is_twin(box, core)]
            self._removed = self._furniture(core)
            self.places = self._trimmed(self._paragraphs(self._widened(core), core))

    def _core(self) -> Box:
        trust: dict[Box | None, float] = defaultdict(lambda: 1.0)
        for box in self._boxes:
            trust[box] = trust[box.parent]
            if box in self._suspects and not _holds(box, self._headline):
                strong = self._suspects[box] == Suspicion.STRONG
                trust[box] = min(trust[box], 0.05 if strong else 0.5)
        scores: dict[Box, float] = defaultdict(float)
        for place, (block, weight) in enumerate(zip(self._blocks, self._weights, strict=True)):
            if not weight:
                continue
            if self._headline is not None and place < self._headline:
                weight *= _FAR_FROM_HEADLINE
            for share, box in zip(_SHARES, self._containers(block), strict=False):
                scores[box] += share * weight * trust[block.box]

        def score(box: Box) -> float:
            named = box.tag == "article" or _NAMED_AS_ARTICLE.search(box.classes + box.id)
            unlinked = 1 - self._links(box) / self._size(box)
            return scores[box] * unlinked * (1.5 if named else 1) * self._nearness(box)

        return max(scores, key=score, default=self._boxes[0])

    def _nearness(self, box: Box) -> float:
        """An article follows its headline, with little text between them."""
        if self._headline is None or box.start <= self._headline:
            return 1
        return max(0.25, 1 / (1 + self._size.between(self._headline + 1, box.start) / 2000))

    def _containers(self, block: Block) -> Iterator[Box]:
        """The boxes above a paragraph, without those that only wrap another."""
        span = None
        for box in _ancestors(block.box):
            is_paragraph = box.tag in _ONLY_PARAGRAPHS or box.end - box.start == 1
            if box.tag == "body" or not (is_paragraph or span == (box.start, box.end)):
                span = box.start, box.end
                yield box

    def _furniture(self, core: Box) -> list[bool]:
        """Whether each paragraph is furniture, by its box or by its words."""
        removed = [False] * len(self._blocks)
        around_core, done = set(_ancestors(core)), 0
        for box in self._boxes:
            if box.start < done or box in around_core:
                continue
            if self._is_furniture(box) and not self._is_a_passage(box, core):
                removed[box.start : box.end] = [True] * (box.end - box.start)
                done = box.end
        for place, block in enumerate(self._blocks):
            if is_label(block.text) or leads_elsewhere(block.text):
                removed[place] = True
        end = self._end(core)
        removed[end:] = [True] * (len(removed) - end)
        return removed

    def _end(self, core: Box) -> int:
        """The place where the site says that the article is over, or else the page's end."""
        last = max([core, *self._twins], key=lambda box: box.end)
        for place in range(last.start + 1, len(self._blocks)):
            text = self._blocks[place].text
            if place >= last.end:
                if signs_off(text) or leads_elsewhere(text):
                    return place
            elif signs_off(text) and self._prose.between(place, last.end) < 0.1 * self._prose(last):
                return place
        return len(self._blocks)

    def _is_furniture(self, box: Box) -> bool:
        blocks = self._blocks
        size, prose = self._size(box), self._prose(box)
        links = self._links(box) / size
        suspicion = self._suspects.get(box)
        if _holds(box, self._headline):
            return False
        if suspicion == Suspicion.STRONG:
            return True
        if box.tag in ("table", "tr", "td", "th") and blocks[box.end - 1].is_row:
            return links > 0.9 and box.tag == "table"
        is_list = box.end - box.start > 1
        if is_list and leads_elsewhere(blocks[box.start].text):
            return True
        if is_list and (suspicion or box.tag == "ul") and self._is_teasers(box, bool(suspicion)):
            return True
        if suspicion and box.role != "heading":
            is_section = blocks[box.start].role == "heading" and not box.classes
            return links > 0.25 or (prose < _MOSTLY * size and not is_section)
        if box.tag in ("p", "li", "dd", "dt") or box.role in ("heading", "note"):
            return False
        return links > _MOSTLY and prose < 0.25 * size

    def _is_a_passage(self, box: Box, core: Box) -> bool:
        """Whether a box is plain prose in the middle of the article, whatever it is called."""
        if not (core.start < box.start and box.end < core.end and has_doubtful_name(box)):
            return False
        is_plain = not self._links(box) and self._prose(box) > 0.9 * self._size(box)
        return is_plain and self._prose.between(box.end, core.end) >= 0.5 * self._prose(box)

    def _is_teasers(self, box: Box, suspected: bool) -> bool:
        """Whether a box lists other articles, each as a link and perhaps its first words."""
        blocks = self._blocks[box.start : box.end]
        links = sum(block.opens_with_link for block in blocks)
        cut_short = sum(block.text.endswith(("…", "...")) for block in blocks)
        return links >= max(2, len(blocks) / 3) and (suspected or cut_short > links / 3)

    def _widened(self, core: Box) -> Box:
        kept = [not removed for removed in self._removed]
        prose = _Totals(
            weight if keep else 0 for weight, keep in zip(self._weights, kept, strict=True)
        )
        clutter = _Totals(
            _size(block) + _SHORTEST_PROSE if not (keep and (weight or block.role)) else 0
            for block, weight, keep in zip(self._blocks, self._weights, kept, strict=True)
        )
        best = core
        for box in _ancestors(core.parent):
            gain, cost = prose(box) - prose(best), clutter(box) - clutter(best)
            twins = [
                twin
                for twin in self._twins
                if _holds(box, twin.start) and not _holds(best, twin.start)
            ]
            is_open = box.tag == "main" or not _holds(best, self._headline)
            if (
                sum(map(prose, twins)) > _MOSTLY * gain
                or gain - cost > _WORTH_WIDENING * prose(best)
                or (gain > 3 * cost and is_open)
                or (gain and box.tag == "article")
            ):
                best = box
            elif cost > prose(box):
                break
        return best

    def _is_twin(self, box: Box, core: Box) -> bool:
        """Whether a box looks like another part of the article that the core is a part of."""
        if box.tag != core.tag or _holds(box, core.start) or _holds(core, box.start):
            return False
        if not self._prose(box) or box in self._suspects or self._links(box) > self._prose(box):
            return False
        first = self._blocks[box.start]
        if first.role == "heading" and first.opens_with_link:
            return False  # a teaser
        if box.classes == core.classes:
            return box.tag in ("article", "section") or bool(box.classes)
        shared = set(box.classes.split()) & set(core.classes.split())
        return any(map(_NAMED_AS_ARTICLE.search, shared))

    def _paragraphs(self, container: Box, core: Box) -> list[int]:
        """The container's paragraphs, after any opening ones between it and the headline."""
        places = list(range(container.start, container.end))
        if self._headline is not None:
            if self._headline < container.start <= self._headline + 15:
                between = range(self._headline + 1, container.start)
                places[:0] = [place for place in between if self._is_sentence(place)]
            elif _holds(container, self._headline):
                before = self._prose.between(container.start, self._headline)
                if before < _WORTH_WIDENING * self._prose(core):
                    places = [p for p in places if p > self._headline or self._is_sentence(p)]
        return [p for p in places if not self._removed[p] and p != self._headline]

    def _is_sentence(self, place: int) -> bool:
        block = self._blocks[place]
        return bool(self._weights[place] and not block.role and _ENDS_SENTENCE.search(block.text))

    def _trimmed(self, places: list[int]) -> list[int]:
        """Without the links and notices that stand before and after the article's prose."""
        prose = [index for index, place in enumerate(places) if self._weights[place]]
        if not prose:
            return [place for place in places if not is_notice(self._blocks[place].text)]
        kept = []
        for index, place in enumerate(places):
            block = self._blocks[place]
            at_edge = not prose[0] <= index <= prose[-1]
            near_end = index >= max(len(places) - _NOTICES_AT_END, prose[0] + 1)
            if (at_edge or near_end) and is_notice(block.text):
                continue
            if (
                at_edge
                and _link_share(block) > _MOSTLY
                and not (block.is_row or block.role == "note")
            ):
                continue
            kept.append(place)
        heads_nothing = (
            kept[-1] + 1 < len(self._blocks) and self._blocks[kept[-1]].role == "heading"
        )
        if heads_nothing and len(kept) > 1:
            kept.pop()
        return kept
