"""Cutting a text into segments and a long segment into pieces, and joining the results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce

from ncls_cli.backends.generator import Hypothesis, distinct
from ncls_cli.backends.settings import Job
from ncls_cli.records import Text, in_shape_of, join_segments
from ncls_cli.text.criteria import pieces
from ncls_cli.text.layout import Segment, layout_of, segments_of
from ncls_cli.text.normalization import normalize
from ncls_cli.text.placeholders import mask
from ncls_cli.text.script import tidy_spaces
from ncls_cli.text.words import split_words
from ncls_cli.warnings import TextWarning, merged

LONGEST_SENTENCE = 50  # words. This and the criterion are from the study in docs/segmentation.md.

IN_PIECES = TextWarning(
    "note",
    "a long segment was translated in pieces",
    "{count} of {total} texts had a long segment that was translated in pieces",
)


@dataclass(frozen=True)
class SegmentedText:
    segments: list[Segment]
    wanted: list[Segment]  # those that need a model
    join: Callable[[list[str]], Text]  # puts the segments' results together

    def rewritten(self, rewrite: Callable[[str], str]) -> "SegmentedText":
        """With other texts for the segments that a model is to read."""
        new = {each: each._replace(text=rewrite(each.text)) for each in self.wanted}
        segments = [new.get(each, each) for each in self.segments]
        return SegmentedText(segments, [new[each] for each in self.wanted], self.join)


def segment_text(text: Text, job: Job) -> SegmentedText:
    """A text to summarize is one segment, and a text to translate has one for each sentence."""
    if not job.by_segment:
        whole = Segment(join_segments(text))
        return SegmentedText(
            [whole], [whole] if normalize(whole.text).strip() else [], join_segments
        )
    join: Callable[[list[str]], Text]
    if job.keep_layout and isinstance(text, str):
        layout = layout_of(text)
        segments, join = [Segment(sentence, True) for sentence in layout.sentences], layout.filled
    else:
        segments, join = segments_of(text), partial(in_shape_of, text)
    wanted = [
        each
        for each in segments
        if not each.is_code and mask(each.text, markup=job.keep_layout).has_words
    ]
    return SegmentedText(segments, wanted, join)


def cut_to_fit(text: str, fits: Callable[[str], bool], is_sentence: bool) -> list[str]:
    """A segment that the user made is cut only if the model cannot read it whole."""
    may_be_long = is_sentence and len(text) > LONGEST_SENTENCE  # jieba takes a second to start
    long = may_be_long and len(split_words(text)) > LONGEST_SENTENCE
    return _cut(text, fits, LONGEST_SENTENCE) if long or not fits(text) else [text]


def _cut(text: str, fits: Callable[[str], bool], length: int) -> list[str]:
    fitting = []
    for piece in pieces(text, length):
        fitting += [piece] if length == 1 or fits(piece) else _cut(piece, fits, length * 3 // 4)
    return fitting


def rejoin(lists: Sequence[list[Hypothesis]], count: int) -> list[Hypothesis]:
    """The best `count` ways to take one hypothesis from each list, by the sum of their scores."""

    def extend(heads: list[Hypothesis], tails: list[Hypothesis]) -> list[Hypothesis]:
        # The pair of ranks i and j has i * j - 1 others that are at least as good.
        pairs = [
            (head, tail) for rank, head in enumerate(heads, 1) for tail in tails[: count // rank]
        ]
        pairs.sort(key=lambda pair: -pair[0].score - pair[1].score)
        return distinct((_joined(*pair) for pair in pairs), count)

    return reduce(extend, lists)


def _joined(head: Hypothesis, tail: Hypothesis) -> Hypothesis:
    seam = tidy_spaces(f"{head.text[-1:]} {tail.text[:1]}")  # Chinese takes no space
    # A piece from the cache may have no features.
    features = {k: value + tail.features[k] for k, value in head.features.items() if tail.features}
    text = head.text[:-1] + seam + tail.text[1:]
    warnings = merged([head.warnings, tail.warnings])
    return Hypothesis(text, head.score + tail.score, features, head.cost + tail.cost, warnings)
