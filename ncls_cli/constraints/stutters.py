"""Removing a word that a model wrote twice in a row. Copying tempts a small model to do so."""

import re
from collections.abc import Callable

from ncls_cli.text.dictionary import shipped_dictionary
from ncls_cli.text.script import HAN

_ENGLISH = re.compile(r"(?i)(?<![\w'’])([a-z]{2,}(?: [a-z]{2,}){0,2})(?:[ -]\1)+(?![\w])")
_INSIDE_A_WORD = re.compile(r"([a-z]{5,12}?)\1+")  # shorter ones are in "couscous" and "beriberi"
_CHINESE_WORD = re.compile(rf"([{HAN}]{{2,8}}?)\1+")
_CHINESE_PARTICLE = re.compile(r"([不的了在和与是将对为从被也都及或并])\1+")
_CHINESE_PREFIX = re.compile(r"([最更第仍])\1+")
_QUOTED_OPENING = re.compile(rf"(?<=“)([{HAN}])\1(?=([{HAN}]{{3}}))")
_RIGHTLY_DOUBLED = re.compile(
    r"(?i)(?:had|that|very|many|so|no|ha|bye|win|fifty|long|far)$|很|非常|一|[两二三四五六七八九十]"
)


def without_stutters(output: str, is_given: Callable[[str], bool]) -> str:
    """`is_given` says whether the source calls for a doubled phrase, as it may for a name."""

    def once(match: re.Match[str]) -> str:
        if _RIGHTLY_DOUBLED.match(match[1]) or is_given(match[0]):
            return match[0]
        return match[1]

    def particle_once(match: re.Match[str]) -> str:
        """Not in 目的的, whose first 的 ends a longer word."""
        before = match.string[max(0, match.start() - 1) : match.start() + 1]
        after = match.string[match.end() - 1 : match.end() + 1]
        words = (each for each in (before, match[0], after) if len(each) > 1)
        return match[0] if any(each in shipped_dictionary() for each in words) else once(match)

    def prefix_once(match: re.Match[str]) -> str:
        """The second begins a word, as in 最最大. But in 变更更新 the first ends one."""
        before = match.string[max(0, match.start() - 1) : match.start() + 1]
        return match[0] if len(before) > 1 and before in shipped_dictionary() else once(match)

    def opening_once(match: re.Match[str]) -> str:
        """Before the rest of a set phrase, as in “一一带一路”. Elsewhere 一一 is "one by one"."""
        is_a_slip = match[1] + match[2] in shipped_dictionary() and not is_given(match[0])
        return match[1] if is_a_slip else match[0]

    output = _INSIDE_A_WORD.sub(once, _ENGLISH.sub(once, output))
    output = _CHINESE_WORD.sub(once, output)
    output = _QUOTED_OPENING.sub(opening_once, output)
    output = _CHINESE_PREFIX.sub(prefix_once, output)
    return _CHINESE_PARTICLE.sub(particle_once, output)
