"""The kinds of paragraph that are not running text, and the wording that gives some away."""

import re
from typing import Literal

Role = Literal["heading", "caption", "byline", "note", "code"]

_LONGEST_CAPTION, _LONGEST_BYLINE = 300, 100  # characters

_CAPTION = re.compile(
    r"(?:Fig(?:ure|\.)|Table|Chart) \d+(?:\.\d+)?[:.] "
    r"|(?:Photo(?:graph)?|Image|Picture|Illustration)s?(?: credit| caption| copyright)?(?::| by )"
    r"|[图表] ?\d+(?:[.-]\d+)?[ ：:]|[▲△↑▼]|图为"
    r"|[(（]?(?:资料图片?|图片来源|图源|题图|配图)[)）：:，。 ]"
    r"|.*(?:[ /／(（]摄|供图|资料图片?|[\w)）]{2}/图"
    r"|(?:视频|报道|网站|页面|微博|网页)截图|[(（]图[/／][^()（）]{2,20})[)）。]?$"
    r"|.*(?:记者|通讯员|新华社发) ?[(（]?[^，。]{2,12}摄[)）]?$"
    r"|.*。 ?[^，。]{2,20}(?:(?<!拍)摄|供图 \w{2,8})$"
    r"|.*[(（](?:图片?|视频)?来源[：:]\w{0,8}(?:视频|图)[)）]$"
    r"|.*[(\[](?:[^()]{0,40}/)?(?:AP Photo|Getty|GETTY|Photo(?::| by ))[^()]{0,40}[)\]]$"
)
_NAME = r"(?:[A-Z][\w.'’-]*+ ?){2,4}"
_BYLINE = re.compile(
    rf"(?:By|BY|Written by|Posted by):? {_NAME}(?:(?:and|&|,|\|) ?[^.!?]*)?$"
    r"|\(?(?:Additional r|R)eporting by [A-Z]"
    r"|(?:Published|Updated|Posted|Last updated)\b[^a-z]{0,4}(?:on |at )?(?:[A-Z]\w+[.,]? ){0,2}\d"
    r"|[(（【\[]?(?:本文|文章|稿件|信息)?(?:来源|作者|记者|采写|执笔|撰文|撰稿|文|编辑|责任编辑|责编|校对|审核|审校|监制"
    r"|通讯员|原标题|发布时间|发布日期|更新时间) ?[：:|｜丨/／][^。]*$"
    r"|[(（【]?(?:本报|\w{2,6})?(?:记者|通讯员) [^，。：]{2,30}$"
    r"|■[^，。：]{2,30}$|[(（【]?文 ?[/／][^，。]{2,30}$"
    r"|\d{4}[-/年.]\d\d?[-/月.]\d\d?日? ?\d\d?:\d\d[^，。]*$"
)


def role_by_wording(line: str) -> Role | None:
    """Recognize a caption or a byline that its file does not mark as one."""
    if len(line) <= _LONGEST_BYLINE and _BYLINE.match(line):
        return "byline"
    if len(line) <= _LONGEST_CAPTION and _CAPTION.match(line):
        return "caption"
    return None
