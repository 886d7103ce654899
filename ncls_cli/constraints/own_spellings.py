"""Foreign names that a Chinese text spells itself, as in 尼尔·布莱克（Neil Black）.

A translator that is given the characters writes "Blake", and then copies the brackets as well.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ncls_cli.checking.sounds import sounds_like
from ncls_cli.hints.finding import name_hints
from ncls_cli.hints.hint import Hint, without_overlaps
from ncls_cli.hints.names import Names, listed_names
from ncls_cli.hints.spelling import misfit
from ncls_cli.hints.transliteration import DOTS, LONGEST_NAME
from ncls_cli.text.chinese import simplified_in_place
from ncls_cli.text.glossary import Terms
from ncls_cli.text.placeholders import Span, mask, replace_spans
from ncls_cli.text.script import HAN

_WORD = r"[A-ZÀ-Þ](?:\.|[A-Za-zÀ-ž'’-]*[a-zß-ž])"
_IN_BRACKETS = re.compile(
    rf"(?<=[{HAN}]) ?[(（]({_WORD}(?: (?:[a-z]{{2,3}} )?{_WORD}){{0,3}})[)）]"
)
_DOT = f"[{''.join(DOTS)}]"
_DOTTED = re.compile(rf"[{HAN}]+(?:{_DOT}(?:[{HAN}]{{1,{LONGEST_NAME}}}|[A-Z]\.?))*$")
_LONGEST_DOTTED = 40  # characters


class _Spelled(NamedTuple):
    start: int
    end: int  # after the brackets
    spelling: str
    parts: dict[str, str]  # by which the text may go on to call the person


def with_own_spellings(sentence: str, document: str, terms: Terms) -> str:
    """With the names that its document spells in Latin letters, unless a user's term has them."""
    finder = _spellings_of(document)
    if not (finder.translations or _IN_BRACKETS.search(sentence)):
        return sentence
    masked = mask(sentence)  # an address or a piece of code stays as it is
    text = simplified_in_place(masked.text)
    users = [Hint(span.start, span.end, "", certain=True) for span in terms.find(text)]
    in_brackets = (Hint(n.start, n.end, n.spelling, certain=True) for n in _spelled_names(text))
    # Such as 布莱克本, which is Blackburn.
    others = [h for h in name_hints(text) if text[h.start : h.end] not in finder.translations]
    apart = without_overlaps(users, in_brackets, others, finder.hints(text))
    names = sorted(set(apart).difference(users, others))
    if not names:
        return sentence
    text = replace_spans(masked.text, (Span(h.start, h.end, h.translation, "term") for h in names))
    return masked.restore(re.sub(rf"(?<=[a-z]){_DOT}(?=[A-Z])", " ", text))[0]


@lru_cache(maxsize=4)
def _spellings_of(document: str) -> Names:
    """Without characters that stand for two spellings, as 戴维斯 may for Davis and Davies."""
    if not _IN_BRACKETS.search(document):  # as in most, which then need no converting
        return Names({})
    found = defaultdict(set)
    for name in _spelled_names(simplified_in_place(document)):
        for characters, word in name.parts.items():
            if len(characters) > 1:
                found[characters].add(word)
    return Names({name: words.pop() for name, words in found.items() if len(words) == 1})


def _spelled_names(text: str) -> Iterator[_Spelled]:
    for brackets in _IN_BRACKETS.finditer(text):
        before = _DOTTED.search(text, max(0, brackets.start() - _LONGEST_DOTTED), brackets.start())
        if before is None:
            continue
        opening, *others = re.split(_DOT, before[0])
        words = brackets[1].split()
        if not others:
            # 库克（Tim Cook） has only the surname, but 劳斯莱斯（Rolls Royce） has both words.
            lasts = (" ".join(words[skipped:]) for skipped in range(len(words)))
            fitting = ((_ending_for(opening, each), each) for each in lasts)
            first, word = max(fitting, key=lambda pair: len(pair[0]))
            parts = {first: word}
        elif len(words) > 1 and _is_surname(others[-1], words[-1]):
            first = _ending_for(opening, words[0])
            parts = {first: words[0], others[-1]: words[-1]}
            if not first:  # it may be translated, as 茉莉 is for Jasmine
                start = brackets.start() - len(others[-1])
                yield _Spelled(start, brackets.end(), words[-1], {others[-1]: words[-1]})
        else:
            continue
        if first:
            start = before.start() + len(opening) - len(first)
            yield _Spelled(start, brackets.end(), brackets[1], parts)


def _is_surname(characters: str, word: str) -> bool:
    return sounds_like(characters, word) or _ending_for(characters, word) == characters


def _ending_for(run: str, spelling: str) -> str:
    """The last characters of the run that stand for this spelling, or none."""
    endings = [run[-length:] for length in range(min(len(run), LONGEST_NAME), 0, -1)]
    for ending in endings:
        if listed_names("zh").translations.get(ending) == spelling:  # 约翰 is John only by custom
            return ending
    best = min(endings, key=lambda ending: misfit(ending, spelling))
    return best if misfit(best, spelling) <= 0 else ""
