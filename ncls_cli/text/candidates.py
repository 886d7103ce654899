"""The sentences of a document that could stand in its summary, and what each needs beside it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

from ncls_cli.text.anaphora import antecedent_of
from ncls_cli.text.datelines import without_dateline
from ncls_cli.text.notices import is_greeting, is_notice
from ncls_cli.text.paragraphs import paragraphs_of
from ncls_cli.text.roles import role_by_wording
from ncls_cli.text.script import length_in_words
from ncls_cli.text.sentences import split_sentences
from ncls_cli.text.speakers import turns_of
from ncls_cli.text.unpunctuated import break_unpunctuated

_FEWEST_WORDS = 3
_LONGEST_HEADING = 30  # words; a longer line has only lost its full stop
_MOSTLY_UNPUNCTUATED = 0.75  # of a text's characters, as on slides or in a machine's transcript
_LIKE_TITLE = 1.3  # times its length, up to which a sentence that holds the title only repeats it
_LISTING = re.compile(r" \| |(?:[.…·] ?){5}")  # a table's row, or a line of the contents
_ROUTE = re.compile(r"(?:\w{1,10} ?[-－—→] ?){4,}\w{1,10}[。；]")  # stops, with no verb
_ENDS_AS_A_SENTENCE = re.compile(r"[.!?。！？；…।؟۔։።။។][\W\d_]{0,12}$")
_QUESTION = re.compile(r"[?？]\W{0,4}$")
_QUOTATION_MARK = re.compile(r"[“”「」]|``|''|(?<!\d)\"")
_ONLY_QUOTATION = re.compile(r"(?:[“「\"]|``)(?:(?!'')[^”」\"])*+(?:[”」\"]|'')?\W{0,2}")
_ONLY_ATTRIBUTION = re.compile(
    r"(?:告诉\w{0,6}[记笔]者|(?<![小传学演解])说道?|表示|坦言|感慨道?|介绍道)。$"
)
_ASIDE = re.compile(r"[(（【\[][^()（）【】\[\]]*[)）】\]]\W?")
_POINTS_AT_A_PICTURE = re.compile(
    r"(?i)\( ?(?:(?:pictured|file (?:photo|picture|image))\b[^()]{0,30}"
    r"|(?:far |top )?(?:left|right|centre) ?)\)"
    r"|^pictured\b|[(（][左右中][一二三四]?[)）]|^(?:如[上下]?图|[上下左右]图|图为)"
)
_NOT_LETTERS = re.compile(r"[\W_]+")


class _Kind(IntEnum):
    """Only the first of these that a text has any of is chosen from."""

    SENTENCE = 0
    UNPUNCTUATED = 1
    FRAGMENT = 2
    FURNITURE = 3


@dataclass(frozen=True, slots=True)
class Candidate:
    body: str
    speaker: str = ""  # the name and its colon, in a transcript
    needs: int | None = None  # the place of a candidate that must be chosen first
    says_little: bool = False  # a question, or a quotation that does not say whose it is

    @property
    def text(self) -> str:
        return self.speaker + self.body


def candidates_of(text: str, title: str = "") -> list[Candidate]:
    """The whole sentences, each once. Headings, captions and the like only if there is no other."""
    found = list(_sentences(text, _letters(title)))
    if not found:
        return []
    lengths = dict.fromkeys(_Kind, 0)
    for candidate, kind in found:
        lengths[kind] += len(candidate.body)
    worst = min(kind for _, kind in found)
    prose = lengths[_Kind.SENTENCE] + lengths[_Kind.UNPUNCTUATED]
    if lengths[_Kind.UNPUNCTUATED] > _MOSTLY_UNPUNCTUATED * prose:
        worst = _Kind.UNPUNCTUATED
    # A fragment is not chosen, but may still be what a pronoun points at.
    running = [(each, kind <= worst) for each, kind in found if kind <= max(worst, _Kind.FRAGMENT)]
    return _with_antecedents(running) or list({x.body: x for x, ok in running if ok}.values())


def sentences_of(text: str, title: str = "") -> list[str]:
    """All that could bear out a statement: table rows and dependent sentences too, but no title."""
    found = list(_sentences(text, _letters(title)))
    stating = [each.text for each, kind in found if kind != _Kind.FURNITURE and each.body != title]
    return list(dict.fromkeys(stating or (each.text for each, _ in found)))


def _with_antecedents(running: list[tuple[Candidate, bool]]) -> list[Candidate]:
    """The usable ones, but none that repeats another or points at one that cannot be chosen."""
    kept: list[Candidate] = []
    places: dict[str, int] = {}  # in `kept`
    earlier: list[str] = []
    for candidate, is_usable in running:
        if is_usable and candidate.body not in places:
            antecedent = antecedent_of(candidate.body, earlier)
            needs = None if antecedent is None else places.get(antecedent)
            if antecedent is None or needs is not None:
                places[candidate.body] = len(kept)
                kept.append(replace(candidate, needs=needs))
        earlier.append(candidate.body)
    return kept


def _sentences(text: str, title: str) -> Iterator[tuple[Candidate, _Kind]]:
    paragraphs = list(paragraphs_of(text))
    for whole, turn in zip(paragraphs, turns_of(paragraphs), strict=True):
        paragraph = without_dateline(turn.text)
        is_furniture = not paragraph or role_by_wording(whole) is not None
        quoted = 0  # how many quotation marks have gone by
        for sentence in split_sentences(break_unpunctuated(paragraph or whole)):
            asks = turn.asks or _QUESTION.search(sentence[-5:]) is not None
            is_bare_quotation = quoted % 2 == 1 or _ONLY_QUOTATION.fullmatch(sentence) is not None
            candidate = Candidate(sentence, turn.label, says_little=asks or is_bare_quotation)
            yield candidate, _Kind.FURNITURE if is_furniture else _kind_of(sentence, title)
            quoted += len(_QUOTATION_MARK.findall(sentence))


def _kind_of(sentence: str, title: str) -> _Kind:
    if is_notice(sentence) or is_greeting(sentence) or _POINTS_AT_A_PICTURE.search(sentence):
        return _Kind.FURNITURE
    words = length_in_words(sentence)
    if words < _FEWEST_WORDS or _LISTING.search(sentence) or _ASIDE.fullmatch(sentence):
        return _Kind.FRAGMENT
    if _ROUTE.fullmatch(sentence):
        return _Kind.FRAGMENT
    if _ONLY_ATTRIBUTION.search(sentence[-12:]) and not _QUOTATION_MARK.search(sentence):
        return _Kind.FRAGMENT
    if title and _repeats_title(_letters(sentence), title):
        return _Kind.FRAGMENT
    if _ENDS_AS_A_SENTENCE.search(sentence[-16:]) or words > _LONGEST_HEADING:
        return _Kind.SENTENCE
    return _Kind.UNPUNCTUATED


def _repeats_title(sentence: str, title: str) -> bool:
    if title in sentence:
        return len(sentence) <= _LIKE_TITLE * len(title)
    return sentence in title


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).lower()
