"""Finding the earlier sentence without which a "he" or a 该公司 would point at nothing."""

import re
from collections.abc import Sequence

_OPENING = (
    r"[\W_]*+(?:(?i:but|and|yet|so|now|then|however|meanwhile|instead|still|later|earlier) ?,? "
    r"|(?i:in|on|at|by|last|after|since) [^,]{1,24}, "
    r"|[^，。：“”]{2,9}(?<![说称道])(?<!表示|认为|指出|强调|介绍|透露)，|但是?|而且?|不过|据)??"
)
_PRONOUN = (
    r"(?i:s?he|they|his|her|their|its|such|both(?= (?:are|were|have|had|said)\b)|the latter"
    r"|it(?! ?(?:is|was|['’]s|has been|will be) (?:\w+ ){1,3}(?:that|to|whether|if)\b)"
    r"|(?:th(?:is|at|ese|ose))(?! (?:who|week|month|year|morning|evening|summer|winter|spring"
    r"|autumn|season|weekend|paper|study|article|report|work|guide|document)\b))\b(?<!IT)"
    r"|[她它]|他(?![人国乡])|其(?![实他它次])|此(?![外前时刻])|[对为因据由至]此|上述|后者|前者|对方|[两二]人|二者"
    r"|这(?!几?[天年周]|个月)|那[些次个种位名]|对于?这|针对这"
)
_OPENS_WITH_PRONOUN = re.compile(f"{_OPENING}(?:{_PRONOUN})")
_SAID_BY_PRONOUN = re.compile(
    r"(?:[\"”’]|'') ?,? (?:s?he|they) (?:said|says|added|adds|told|wrote|explained)\b"
    r"|”，?[他她]们?\w{0,4}[说称]"
)
_THAT_ONE = re.compile(r"(?<![应活])该(?![不怎如有是做当])(?P<noun>公司|集团|企业|项目|\w)")
_OPENS_WITH_THAT_ONE = re.compile(_OPENING + _THAT_ONE.pattern)
_MOST_SENTENCES_BACK = 40


def antecedent_of(sentence: str, earlier: Sequence[str]) -> str | None:
    """The earlier sentence that this one needs, if any. It is empty if the text lacks it."""
    previous = earlier[-1] if earlier else ""
    if _OPENS_WITH_PRONOUN.match(sentence) or _SAID_BY_PRONOUN.search(sentence):
        return previous
    that_one = _THAT_ONE.search(sentence)
    if that_one is None or that_one["noun"] in sentence[: that_one.start()]:
        return None
    # 该旅 is the 旅 that was last named in full, however often it has been 该旅 since.
    for other in reversed(earlier[-_MOST_SENTENCES_BACK:]):
        if that_one["noun"] in other and that_one[0] not in other:
            return other
    return previous if _OPENS_WITH_THAT_ONE.match(sentence) else None
