"""Which of an output's Latin-script names its source could not have given."""

import re
from difflib import get_close_matches

from ncls_cli.text.script import Script

_WORD = re.compile(r"[A-Za-zÀ-ɏ]{2,}+")
_OPENS_A_SENTENCE = re.compile(r"[.!?:\n\"“‘(\[*#>•-]\W*$")
_STEM = 4  # letters that two forms of a name share, such as Canada and Canadian
_MISSPELT = 0.8  # the likeness above which one name is taken for a wrong copy of another
_USUAL = re.compile(r"Mrs?|Ms|Dr|US|UK|EU|UN|TV|AI|CEO|COVID|App|APP|[A-Z][a-z]+day")


def unsourced(output: str, source: str, scripts: tuple[Script | None, Script | None]) -> list[str]:
    """List the output's names that the source lacks. `scripts` are those of the two texts."""
    names = [
        word[0]
        for word in _WORD.finditer(output)
        if not word[0].islower()
        and not _USUAL.fullmatch(word[0])
        and (scripts[0] == Script.HAN or _is_name(word, output))
    ]
    if not names:
        return []
    words, joined = _WORD.findall(source), re.sub(r"[\W_]", "", source).lower()
    names = [name for name in dict.fromkeys(names) if name.lower() not in joined]
    if scripts == (Script.SPACED, Script.HAN):
        # Chinese characters can stand for any name. What shows is a wrong copy of a Latin one.
        lost = [word.lower() for word in set(words) if word.lower() not in output.lower()]
        return [n for n in names if len(n) > 3 and get_close_matches(n.lower(), lost, 1, _MISSPELT)]
    initials = "".join(word[0] for word in words if word[0].isupper() or len(word) > 3).lower()
    names = [name for name in names if not (name.isupper() and name.lower() in initials)]
    if scripts[0] == Script.HAN:
        return names
    spelled = _WORD.findall(output)
    in_title_case = sum(not word.islower() for word in spelled) > 0.7 * len(spelled)
    stems = {word[:_STEM].lower() for word in words}
    return [
        name
        for name in names
        if name[:_STEM].lower() not in stems and not (in_title_case and name.istitle())
    ]


def _is_name(word: re.Match[str], text: str) -> bool:
    """Any word has a capital at the start of a sentence."""
    start = word.start()
    before = "\n" + text[:start] if start < 6 else text[start - 6 : start]
    return not word[0].istitle() or not _OPENS_A_SENTENCE.search(before)
