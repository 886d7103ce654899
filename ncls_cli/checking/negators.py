"""The words that negate, in English and in Chinese."""

import re

from ncls_cli.checking.alignment import Side, Word

ENGLISH_NEGATOR = re.compile(r"not|no|never|none|nothing|nobody|nowhere|neither|nor|cannot|\w+n't")
NEGATING_CHARACTER = re.compile("[不没无未非勿否别莫毋]")

_PLAIN = 0.5  # the negativity of a Chinese word that is a negation
# English words that hold a negation, and so usually have one in Chinese.
_NEGATIVE_WORD = re.compile(
    r"(?:un(?!der|i[toqfv]|til|less)|non|dis(?![ct]|pl)|i[nm](?=\w+[ai]bl)|ir+e|ille)\w{3,}"
    r"|in(?:adeq|suff|effe|acti|corr|cons|comp|acc|appr|valid)\w*|without|fail\w*"
)
# Other words that may take a negation's place, as in "too dear to buy" and 买不起.
_IMPLICIT = re.compile(
    r"(?:mis[^s]|anti)\w{3,}|\w{3,}less\w*|in(?:depen|nocen|ferior)\w*|anonym\w+|non|against"
    r"|yet|too|out|outside|off|little|few|hardly|barely|scarcely|rarely|seldom|less|free"
    r"|only|instead|rather|unless|until|ill|low"
    r"|(?:lack|refus|den[iy]|declin|reject|prevent|avoid|stop|ignor|miss|absen|ban|forbid|harm"
    r"|prohibit|remain|exclu|doubt|wrong|poor|bad|hard|difficult|short|suspen|los[est]"
    r"|zero|differ)\w{0,5}"
    r"|.*[禁拒难缺免欠差才仅只少失止停避防乏否绝罕鲜误错弃].*"
)
# A negation in form alone, as in "not only", "No. 1", "isn't it?", 不得不 and 是不是.
_IDIOM = re.compile(
    r"(?:\bnot|n't) (?:only|just|merely|to mention|least|long|take long|help but|wait)\b"
    r"|(?:\bnot|n't)\b(?=[^,.;]{0,80}\b(?:until|till|unless|without)\b)"
    r"|\bno(?:\.? ?\d| matter| doubt| wonder| less| sooner| more than| choice| effort)"
    r"|\bnot (?:more|less|fewer) than|\bnever mind|不[小利]"
    r"|\b(?:or|why) not\b|\bnothing (?:but|more|short|less)|\bnone other|n't \w+\?"
    r"|不[得能会]不|(\w)[不没]\1|前?不[仅但只光单止管论久少错过断]|无论|差不多|[对了]不起|不好意思"
)


def is_plain(word: Word) -> bool:
    if word.is_chinese:
        return word.entry.negativity >= _PLAIN and bool(NEGATING_CHARACTER.search(word.form))
    return bool(ENGLISH_NEGATOR.fullmatch(word.form))


def is_implicit(word: Word) -> bool:
    return is_negative_word(word) or bool(_IMPLICIT.fullmatch(word.form))


def is_negative_word(word: Word) -> bool:
    return bool(_NEGATIVE_WORD.fullmatch(word.form))


def idiom_places(side: Side) -> set[int]:
    """The places of the words that negate in form alone."""
    found = (side.word_at(p) for each in _IDIOM.finditer(side.folded) for p in range(*each.span()))
    return {word.start for word in found if word}
