"""Cutting off what a news agency or an editor puts before a paragraph's first word."""

import re

_DAY = r"\d\d? ?月 ?\d\d? ?日 ?"
_CREDIT = r"[(（][^()（）]{0,20}(?:记者|通讯员|编辑|作者|文 ?[/／])[^()（）]{0,40}[)）]"
_BARE_CREDIT = r"[(（]\w{2,4}(?:[ 、]\w{2,4})*[)）]"
_CHINESE = (
    # 据…报道 names the source of a claim, and stays. 电 may also begin a word, as in 电力.
    rf"(?!据)(?:[^，。：“”]{{1,10}}[社网报][^，。：“”]{{0,14}}?{_DAY}"
    r"(?:专?电(?![力视话影])|讯|消息)"
    rf"|[^，。：“”]{{2,20}}?{_DAY}(?:电|讯|消息)(?=[ ：:，,(（])"
    r"|[^，。：“”]{1,16}?(?:[报网社刊台站端]|新闻|科技|财经|娱乐|体育)"
    r"(?:讯(?![息号问飞])|消息(?=[ (（])))"
    rf"[ ：:，,]*(?:{_CREDIT}|{_BARE_CREDIT}|[^，。：]{{2,30}}报道[：:])?"
    r"|[【\[][^【】\[\]]{0,30}(?:报道|记者|讯|消息|文 ?[/／]|编者按|导读|摘要)"
    r"[^【】\[\]]{0,30}[】\]]"
    rf"|{_CREDIT}|(?!据)[^，。：]{{0,8}}记者[^，。：]{{2,24}}报道[：:]"
    r"|(?:摘要|导读|导语|编者按|核心提示|内容提要)[：: ]|编者按"
)
_AGENCY = r"(?i:AP|AFP|ANI|Bloomberg|CNN|dpa|IANS|Kyodo|PTI|Reuters|UPI|Xinhua|Yonhap)"
_PLACE = r"[A-Z][A-Z.'’/ -]{3,30}(?:, ?[A-Z][\w.]*+(?: [\w.]++){0,2}){0,3}"
_DASH = r"(?:[–—]|--|- )"
_ENGLISH = (
    rf"(?:[\w.'’/-]++ ?,? ){{0,5}}\( ?{_AGENCY} ?\) ?{_DASH}"
    rf"|(?:[\w.'’/-]++ ?,? ){{0,3}}\( ?(?i:CNN) ?\)|{_PLACE} ?\([A-Z][\w ]{{1,24}}\) ?{_DASH}"
    rf"|{_PLACE} ?(?:/\w+/ ?)?(?:—|[–-]{{1,2}} )(?= ?[A-Z\d“\"])"
)
_DATELINES = re.compile(rf"(?:(?:{_CHINESE}|{_ENGLISH})[ ：:，,]*){{1,3}}")
_FILED = re.compile(
    rf"(?!据)(?P<agency>路透社?|[^，。：“”\d]{{1,8}}?[社网报]) ?"
    r"(?P<place>[^，。：“”\d]{2,10}?)? ?"
    rf"(?P<day>{_DAY})(?:专?电(?![力视话影])|讯|消息|[-–—] )[ ：:，,]*"
    rf"(?P<credit>{_CREDIT}|{_BARE_CREDIT})? ?"
)
# No dictionary has these, and their characters mislead.
_AGENCIES = {
    "中新社": "China News Service",
    "中新网": "China News Service",
    "人民网": "People's Daily Online",
    "央广网": "China National Radio",
}


def with_dateline_apart(sentence: str) -> list[str]:
    """A Chinese agency's dateline as a sentence of its own, and then the rest.

    A small model takes its date for that of the event, and its 电 ("by wire") for electricity.
    """
    filed = _FILED.match(sentence)
    if not filed or filed.end() == len(sentence):
        return [sentence]
    agency = _AGENCIES.get(filed["agency"], filed["agency"])
    parts = "，".join(filter(None, (agency, filed["place"], filed["day"])))
    return [f"{parts.strip()}{filed['credit'] or ''}。", sentence[filed.end() :]]


def without_dateline(paragraph: str) -> str:
    """Without an opening such as 新华社北京12月9日电（记者 王明） or "LONDON (Reuters) -"."""
    dateline = _DATELINES.match(paragraph)
    return paragraph[dateline.end() :] if dateline else paragraph
