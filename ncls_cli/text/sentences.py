"""The toolkit's one sentence splitter, for raw or tokenised text."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from ncls_cli.text.script import has_han
from ncls_cli.text.verbatim import VERBATIM

OPENERS = "\"'`“‘«([{（【「『《〈"
CLOSERS = "”’»)]}）】」』》〉"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Abbreviations that lead into what follows, and so never end a sentence.
_LEADING = _words(
    "mr mrs ms messrs dr prof rev hon fr st mt ft gen col lt maj capt cmdr sgt cpl adm det insp "
    "supt sen rep gov pres e.g i.e cf vs v viz approx resp w.r.t "
    "bzw bspw ggf evtl vgl inkl sog hr z.b d.h mme mlle sra srta"
)
# These lead into a number, and are otherwise ordinary words.
_BEFORE_NUMBER = _words("no nos fig figs eq eqs sec ch vol p pp art tab ref ca est nr abs")
# These, like initials and dotted forms (U.S.), end a sentence only before a likely first word.
_AMBIGUOUS = _words(
    "etc al inc ltd co corp bros jr sr dept univ ave blvd rd calif fla jan feb mar apr jun jul "
    "aug sep sept oct nov dec usw mio mrd"
)
# After these German words, "3." is an ordinal.
_BEFORE_ORDINAL = _words(
    "am im vom zum zur beim ins der die das den dem des ab bis seit seinem ihrem"
)
_FIRST_WORDS = _words(
    "A After All Also Although An And As At Because Before But By Despite For From Further "
    "Furthermore He Her Here His How However I If In It Its Many Meanwhile Moreover Most My Now "
    "On Our She Since So Some That The Their Then There These They This Those Thus To We What "
    "When While With Yet You"
)

_OTHER_MARKS = "।॥؟۔։።፧။។"  # of Indic scripts, Arabic, Urdu, Armenian, Ethiopic, Burmese, Khmer
_INVISIBLE = "\u200b-\u200f\u202a-\u202e\u2060\ufeff\u00ad"

# Possessive quantifiers keep every pattern linear on long runs of marks.
_MARKS = re.compile(
    rf"(?P<marks>[.!?。！？｡．{_OTHER_MARKS}]++)(?:[\"'{re.escape(CLOSERS)}]"
    # Footnotes, the end of Markdown's emphasis, and what cannot be seen.
    rf"|\[\^?(?:\d{{1,3}}(?:[-–,] ?\d{{1,3}})*+|[a-z]|(?:note|注) ?\d+|citation needed)\](?!\()"
    rf"|[*_~]++(?!\w)|</[a-z]{{1,6}}>|\{{\\[ibus]0\}}|[¹²³⁰⁴-⁹{_INVISIBLE}]"
    # In tokenised text a closer stands apart from its sentence.
    rf"| (?:''|-rrb-|-RRB-|[{re.escape(CLOSERS)}])(?!\S)| [\"']\s*+$"
    # Chinese has no space after it either.
    r"|(?<=[。！？]) [”’」』])*+"
)
_CHINESE_MARK = re.compile("[。！？｡]")
_WORD_BEFORE = re.compile(r"[^\W_]++(?:\.[^\W_]++)*+$")
_DOTTED = re.compile(r"(?:[a-z]{1,2}\.)+[a-z]")
_NEXT = re.compile(
    rf"[\s{_INVISIBLE}]*+[*_{re.escape(OPENERS)}]{{0,4}}+(?P<word>\w{{1,20}}|.?)(?P<dot>\.?)"
)
_ALPHANUMERIC = re.compile(r"[^\W_]")
_ENDS_UNSEEN = re.compile(f"[{_INVISIBLE}]++$")
_LINE = re.compile(r"[^\n]+")
_EMPHASIS = re.compile(r"\*++|_++|~~")
_LOOK_BACK, _LONGEST_EMPHASIS = 16, 2000


def split_sentences(text: str) -> list[str]:
    """Slices of the text, without the white space at the cuts. A newline always ends one."""
    return [text[start:end].strip() for start, end in sentence_spans(text)]


def as_segments(text: str | list[str]) -> list[str]:
    """A list is its own segments, and a string's are its sentences."""
    return split_sentences(text) if isinstance(text, str) else text


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each sentence. A span may include white space at its edges."""
    for match in _LINE.finditer(text):
        line, offset = match[0], match.start()
        if line.isspace():
            continue
        start = 0
        for end in _sentence_ends(line):
            yield offset + start, offset + end
            start = end
        yield offset + start, match.end()


def _sentence_ends(line: str) -> Iterator[int]:
    """Cuts within a line. Each has a word on either side: punctuation never stands alone."""
    first = _MARKS.search(line)
    if first is None or first.end() == len(line):
        return  # most lines are one sentence, and this spares them the rest
    caseless = line.lower() == line
    has_verbatim = "`" in line or "://" in line
    verbatim = [end for m in VERBATIM.finditer(line) for end in m.span()] if has_verbatim else []
    word = _ALPHANUMERIC.search(line)
    straight_quotes = counted = 0
    for match in _MARKS.finditer(line):
        if word is None:
            return
        in_verbatim = bisect_right(verbatim, match.start()) % 2 == 1  # after a start, not its end
        if word.start() > match.start() or in_verbatim:
            continue
        end = match.end()
        if _CHINESE_MARK.search(match["marks"]):
            # With no space to go by, only the count tells an opening " from a closing one.
            straight_quotes += line.count('"', counted, end)
            counted = end
            if line[end - 1] == '"' and straight_quotes % 2 and line[end : end + 1].strip():
                end -= 1
            end = _past_emphasis(line, match.start(), end)
            ends = _ends_chinese(line, match)
        else:
            ends = _ends_spaced(line, match, caseless)
        if ends:
            word = _ALPHANUMERIC.search(line, end)
            if word is not None:
                yield end


def _past_emphasis(line: str, start: int, end: int) -> int:
    """Chinese has no space to tell a closing ** from an opening one, so the count decides."""
    bare = start + len(line[start:end].rstrip("*_~"))
    if marks := _EMPHASIS.match(line, bare):
        earlier = _EMPHASIS.findall(line, max(0, start - _LONGEST_EMPHASIS), bare)
        if earlier.count(marks[0]) % 2:
            return marks.end()
        if marks[0].startswith("**") and earlier.count("**") % 2:  # and the next opens at once
            return bare + 2
        if marks.end() < len(line) and not line[marks.end()].isspace():
            return bare
    return end


def _following(line: str, match: re.Match[str]) -> re.Match[str]:
    following = _NEXT.match(line, match.end())
    assert following is not None  # the pattern matches the empty string
    return following


def _ends_chinese(line: str, match: re.Match[str]) -> bool:
    if _following(line, match)["word"] in tuple("，、；：,;:。！？"):
        return False
    # A question or exclamation in a title or an aside belongs to the sentence around it.
    return "。" in match["marks"] or match[0][-1] not in "》〉）)】"


def _ends_spaced(line: str, match: re.Match[str], caseless: bool) -> bool:
    marks, start, end = match["marks"], match.start(), match.end()
    before = line[max(0, start - _LOOK_BACK) : start]
    following = _following(line, match)
    word = following["word"]
    if not word or word in ",;:.!?，、；：。！？":
        return False
    if has_han(before[-1:]) and marks[:2] != ".." and (has_han(word[0]) or marks[-1] in "!?"):
        return _ends_chinese(line, match)  # Chinese typed with ASCII marks
    if not line[end].isspace() and not _ENDS_UNSEEN.search(match[0]):
        return False
    if before[-1:].isspace():
        return marks[:2] != ".." and before[-2:] != ". "  # tokenised, and no ellipsis
    if word.islower() and not caseless:
        return False
    if marks != ".":
        return marks[-1] != "." or word in _FIRST_WORDS
    previous = _WORD_BEFORE.search(before)
    if previous is None or _ENDS_UNSEEN.sub("", match[0]) != ".":
        return True
    stem = previous[0].lower()
    if stem in _LEADING or (stem in _BEFORE_NUMBER and word[0].isdigit()):
        return False
    if stem.isdigit():
        rest = before[: previous.start()]
        after_article = not _BEFORE_ORDINAL.isdisjoint(rest.lower().split()[-1:])
        if len(stem) < 4 and word not in _FIRST_WORDS and after_article:
            return False
        # At the start of a line, "1. " opens a list item or a heading.
        return len(stem) > 2 or bool(rest.strip(" \t#>*_+-"))
    if (
        len(stem) == len(word) == 1
        and following["dot"]
        and previous[0].islower()
        and word.isalpha()
    ):
        return False  # z. B.
    initial = len(stem) == 1 and previous[0].isupper() and not before[:-1].endswith(("'", "’"))
    if initial or stem in _AMBIGUOUS or _DOTTED.fullmatch(stem):
        return word in _FIRST_WORDS and not following["dot"]
    return True
