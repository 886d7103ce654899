"""Which of an output's names its source does not have, between English and Chinese."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ncls_cli.checking.alignment import Side, Word
from ncls_cli.checking.doubt import Doubt
from ncls_cli.checking.places import Mention, compare_places, gazetteer
from ncls_cli.checking.sounds import TRANSCRIBING, looks_like_pinyin, sounds_like, spells_in_pinyin
from ncls_cli.hints.hint import Hint
from ncls_cli.hints.pinyin import pinyin_hints
from ncls_cli.text.normalization import without_accents

_SURE = 0.85  # the reliability of a name that translators all render in the listed ways
_OPENS_A_SENTENCE = re.compile(r"[.!?:\n\"“‘(\[*#>•-]\W*$")
_NO_NAME = re.compile(
    r"\w+day|jan\w*|feb\w*|march|apr\w*|may|june?|july?|aug(?:ust)?|sep\w*|oct\w*|nov(?:ember)?|dec\w*"
    r"|mrs?|ms|dr|ltd|inc|co|corp|republic|先生|议会|国会|.*[月节]|[周一二三四五六七八九十]+.?"
)
_ONLY_IN_PINYIN = re.compile("zh|x[iu]|q[iu]|ng|iu|ao|ua|ui")
_IN_NAMES = tuple("得其都也那")  # function words that also spell foreign sounds
_MOST_NAMES = 40  # of one text, that are sounded out

Name = list[Word]  # in a row


def name_doubts(output: Side, source: Side, is_translation: bool) -> Iterator[Doubt]:
    places = compare_places(output, source, is_translation)
    lost = [source.text[each.start : each.end] for each in places.lost]
    for place in places.invented:
        yield Doubt(output.text[place.start : place.end], _original(lost, is_translation))
    if output.is_chinese == source.is_chinese:
        return
    unmatched = _unmatched(_names(output, places.written), output, source, places.stated)
    # Every country is listed, so only a city can have become a place that is not.
    suspects = is_translation and any(not each.place.is_country for each in places.lost)
    if suspects and lost and not unmatched:
        strangers = _unmatched(_strangers(output, places.written), output, source, places.stated)
        unmatched = sorted(strangers, key=len)[-1:]
    elif unmatched:
        others = _unmatched(_names(source, places.stated), source, output, places.written)
        sure = [source.quote(name[0], name[-1]) for name in others if _is_sure(name)]
        suspects |= is_translation and bool(sure)
        lost = sure + lost
    for name in sorted(unmatched, key=_is_sure, reverse=True):
        if _is_sure(name) or (suspects and lost):
            yield Doubt(output.quote(name[0], name[-1]), _original(lost, is_translation))


def with_lost_people(known: list[Doubt], output: Side, source: Side) -> list[Doubt]:
    """Add the people of a Chinese text whose pinyin its English translation lacks."""
    if output.is_chinese or not source.is_chinese:
        return known
    letters = "".join(without_accents(word.form) for word in output.words).replace("'", "")
    doubts = list(known)
    hints = pinyin_hints(source.folded)[:_MOST_NAMES]
    spelled = {hint.translation for hint in hints}
    for hint in hints:
        name, parts = source.text[hint.start : hint.end], hint.translation.lower().split()
        words = filter(None, map(source.word_at, range(hint.start, hint.end)))
        is_translated = any(word.links and len(word.form) > 1 for word in words)
        if len(parts) != 2 or is_translated or any(name == each.expected for each in doubts):
            continue
        if parts[1].replace("'", "") in letters or _is_in_english_otherwise(hint, source, output):
            continue
        # Where the surname is there, the given name beside it is what went wrong, unless the two
        # are another person of the source.
        namesakes = re.findall(rf"\b{parts[0].title()} [A-Z][a-z]+", output.text)
        written = next((each for each in namesakes if each not in spelled), None)
        unexplained = [each for each in doubts if _may_be_a_person(each)]
        if unexplained:
            doubts[doubts.index(unexplained[0])] = Doubt(unexplained[0].span, name)
        else:
            doubts.append(Doubt(written, name))
    return doubts


def _may_be_a_person(doubt: Doubt) -> bool:
    return bool(doubt.span and not doubt.expected and doubt.span not in gazetteer())


def _is_in_english_otherwise(person: Hint, source: Side, output: Side) -> bool:
    """By another reading, or because it is a foreign name that looks Chinese, as 马克龙 does."""
    characters = source.folded[person.start : person.end]
    capitals = [word.form for word in output.words if output.text[word.start].isupper()]
    if TRANSCRIBING.issuperset(characters):
        return any(len(form) > 3 and sounds_like(characters, form) for form in capitals)
    return any(spells_in_pinyin(characters, one + other) for one, other in pairwise(capitals))


def _original(lost: list[str], is_translation: bool) -> str | None:
    """Take the source's name that the next wrong one stands for. A summary leaves many out."""
    if lost and (is_translation or len(set(lost)) == 1):
        return lost.pop(0)
    return None


def _is_sure(name: Name) -> bool:
    """Whether a right translation would hardly have it without a match."""
    if len(name) > 1 and all(looks_like_pinyin(word.form) for word in name):
        return any(map(_is_pinyin, name))
    return any(word.entry.is_name and word.entry.reliability >= _SURE for word in name)


def _is_pinyin(word: Word) -> bool:
    return looks_like_pinyin(word.form) and bool(_ONLY_IN_PINYIN.search(word.form))


def _outside(places: list[Mention], side: Side) -> list[Word]:
    covered = {place for each in places for place in range(each.start, each.end)}
    return [
        word
        for word in side.words
        if word.start not in covered and (word.is_content or word.form in _IN_NAMES)
    ]


def _in_rows(words: list[Word], side: Side) -> list[Name]:
    names: list[Name] = []
    for word in words:
        if names and side.text[names[-1][-1].end : word.start] in ("", " ", "·"):
            names[-1].append(word)
        else:
            names.append([word])
    return names[:_MOST_NAMES]


def _names(side: Side, places: list[Mention]) -> list[Name]:
    words = [word for word in _outside(places, side) if not _NO_NAME.fullmatch(word.form)]
    if side.is_chinese:
        return _in_rows([word for word in words if word.is_chinese and word.entry.is_name], side)
    return _in_rows([word for word in words if _is_english_name(word, side)], side)


def _is_english_name(word: Word, side: Side) -> bool:
    written = side.quote(word)
    if not written[0].isupper() or written.isupper():
        return False
    if word.key in side.dictionary:
        return word.entry.is_name
    return looks_like_pinyin(word.form) or not _opens_a_sentence(word, side)


def _opens_a_sentence(word: Word, side: Side) -> bool:
    return not word.place or bool(_OPENS_A_SENTENCE.search(side.text, word.start - 6, word.start))


def _strangers(side: Side, places: list[Mention]) -> list[Name]:
    """What may be a name that no list has, such as Goose Bay or 胡胡伊."""
    words = [word for word in _outside(places, side) if not word.links]
    if side.is_chinese:
        sounds = [word for word in words if word.entry.is_name or _is_transcribed(word)]
        rows = _in_rows(sounds, side)
        return [row for row in rows if row[-1].end - row[0].start > 1]
    titled = [
        word
        for word in words
        if side.quote(word).istitle()
        and not _opens_a_sentence(word, side)
        and not _NO_NAME.fullmatch(word.form)
    ]
    rows = _in_rows(titled, side)
    return [row for row in rows if _is_whole_phrase(row, side)]


def _is_transcribed(word: Word) -> bool:
    return TRANSCRIBING.issuperset(word.form.rstrip("岛群湾港城堡"))


def _is_whole_phrase(name: Name, side: Side) -> bool:
    """Unlike the "Holdings" of "Tokyo Electric Holdings"."""
    beside = side.word_at(name[0].start - 2), side.word_at(name[-1].end + 1)
    return not any(word and word.links and side.quote(word).istitle() for word in beside)


def _unmatched(names: list[Name], side: Side, other: Side, places: list[Mention]) -> list[Name]:
    """The names that neither the dictionary nor their sound finds in the other text."""
    if side.is_chinese:
        names = [name for name in names if not any(word.links for word in name)]
        names = [name for name in names if not _completes_a_name(name, side)]
        capitals = [word for word in other.content_words if other.text[word.start].isupper()]
        return [name for name in names if not _is_in_english(name, side, capitals)]
    names = [name for name in names if not all(word.links for word in name)]
    spare = _spare_characters(other, places) if names else ""
    return [name for name in names if not _is_in_chinese(name, other, spare)]


def _completes_a_name(name: Name, chinese: Side) -> bool:
    """A translator may add the given name, as in 安东尼奥·布朗 for "Brown"."""
    surname = chinese.word_at(name[-1].end + 1)
    return chinese.text.startswith("·", name[-1].end) and bool(surname and surname.links)


def _is_in_english(name: Name, chinese: Side, capitals: list[Word]) -> bool:
    """The dictionary may have cut a longer name in pieces, so its neighbours are sounded too."""
    start, end = max(0, name[0].start - 2), name[-1].end + 2
    around = chinese.folded[start:end]
    forms = {
        word.form
        for word in capitals
        if not word.links or any(link.start <= end and start <= link.end for link in word.links)
    }
    return any(
        spells_in_pinyin(around, form) or sounds_like(around, form)
        for form in forms
        if len(form) > 1
    )


def _is_in_chinese(name: Name, chinese: Side, spare: str) -> bool:
    """Part of a foreign name is enough, since a translator may add a given name."""
    found = [
        bool(word.links)
        or word.form.partition("'")[0] in chinese.folded
        or spells_in_pinyin(chinese.folded, word.form)
        or (not _is_pinyin(word) and sounds_like(spare, word.form))
        for word in name
    ]
    if len(name) == 2 and all(looks_like_pinyin(word.form) for word in name):
        return all(found)
    return any(found)


def _spare_characters(side: Side, places: list[Mention]) -> str:
    """The text, without its places and the words that have their translation."""
    pieces, end = [], 0
    for word in _outside(places, side):
        if word.links and len(word.form) > 1 and not word.entry.is_name:
            continue
        if word.start > end:
            pieces.append(" ")
        pieces.append(word.form)
        end = word.end
    return "".join(pieces)
