"""Wording that tells a reader nothing of the subject: a site's notices, and greetings."""

import re

_NOTICE = re.compile(
    r"版权所有|版权声明|免责声明|特别声明|郑重声明|未经.{0,16}(?:授权|许可|允许).{0,20}(?:转载|使用|复制)"
    r"|敬请(?:关注|期待)\W*$|转载请|[不禁严][得止禁]转载|ICP[备证]|公网安备|不构成.{0,4}投资建议"
    r"|(?:仅|不)代表(?:本|该?作者|个人|.{0,6}[网报刊站台]).{0,8}(?:观点|立场)"
    r"|如有侵权|^(?:本文|本站|本网|以上内容).{0,30}(?:转载|授权|原创|独家|来源|来自|首发)"
    r"|^\W*(?:请|欢迎)?(?:微信)?(?:扫一扫|扫码|扫描.{0,6}二维码|长按|识别二维码)"
    r"|^\W*(?:请|欢迎|敬请)?(?:关注|下载|打开|搜索).{0,16}(?:公众号|微信|客户端|APP|App)"
    r"|^\W*(?:更多|相关).{0,24}(?:请|关注|下载|尽在)|^\W*点击.{0,12}(?:查看|进入|阅读|下载|关注)"
    r"|^\W*(?:上一[篇条页]|下一[篇条页]|分享到|分享至|关键词|关键字|标签|本文链接|原文链接)\s*(?:[：:]|$)"
    r"|^\W*(?:责任编辑|责编|编辑|值班主任|校对|审核)\s*[：:|丨/ ]|返回\w{2,4}，?查看更多"
    r"|^\W*(?:请先?|立即|您需要)登[录陆]|登[录陆]后.{0,6}(?:评论|查看|阅读)"
    r"|^\W*(?:本文|文中|应受访者).{0,20}化名|^\W*(?:本?文?图片?|视频|素材)均?(?:来自|来源于?)"
    r"|^\W*(?:原标题|发布时间|发布日期|更新时间|(?:文章|信息|稿件)?来源) ?[：:][^。]*$"
    r"|^[^。]*(?:浏览|阅读|点击)(?:次数|数|量) ?[：:][^。]*$"
    r"|(?i:all rights reserved|^(?:copyright )?©|^copyright \d{4}"
    r"|^(?:we|this (?:web)?site) uses? cookies"
    r"|^(?:please )?(?:sign (?:up|in)|log ?in|subscribe) (?:to|for|now|here|today)\b"
    r"|^follow (?:us|@|.{1,40} on (?:twitter|facebook|instagram))|^click here\b"
    r"|^scroll down for |^(?:this|the) (?:story|article|post) (?:was|has been|first|originally) "
    r"(?:first |originally )?(?:appeared|published|updated|corrected)"
    r"|contributed to this (?:report|story)"
    r"|^(?:read more|read also|read next|related|tags|share this\b.{0,12}):)"
)
_GREETING = re.compile(
    r"(?:尊敬的|亲爱的|各位|女士们|同志们|朋友们)[^，。]{0,20}[：:，,！!。]?$"
    r"|(?:[^。]{0,30}[，,：:！ ])?(?:大家|各位\w{0,6}?|你们?|您)?"
    r"(?:(?:早上|上午|中午|下午|晚上|新年)好"
    r"|(?<=大家|各位|你们)好|(?<=[你您])好)[！!。，,]?$"
    r"|(?:大家好|[你您]们?好)[，,！!]我[是叫]"
    r"|(?:好的?，|首先，?|再次|非常|衷心)*"
    r"(?:谢谢|感谢|欢迎)(?:大家|各位|[你您]|收[看听]|阅读|来到|光临|提问|[。！!]|$)"
    r"|(?:下面|现在|接下来)，?(?:我们?)?(?:有?请|愿意回答|开始提问|进入提问)|.{0,16}(?:到此结束|就到这里)"
    r"|此致|祝好|顺[祝颂致]|特此(?:通知|公告|通报)"
    r"|(?i:(?:dear|hi|hello|hey)\b[^.!?]{0,40}[,:!.]?$|ladies and gentlemen\W*$"
    r"|(?:(?:hi|hello|ok(?:ay)?|well|so)\W+)?good (?:morning|afternoon|evening|night)\b"
    r"|(?:(?:hi|hello|and|ok(?:ay)?|well|so)\W+)*"
    r"(?:thank you|(?:many )?thanks(?! to)|welcome (?:back|to|every))"
    r"|i hope (?:this|you)\b.{0,30}\b(?:well|good)\b|(?:best|kind|warm) (?:regards|wishes)\b"
    r"|(?:yours )?sincerely\b|sent from my )"
)
_LONGEST_NOTICE, _LONGEST_GREETING = 250, 120  # characters


def is_notice(text: str) -> bool:
    """Whether a paragraph is worded like a site's notice. An article may quote one, though."""
    return len(text) <= _LONGEST_NOTICE and _NOTICE.search(text) is not None


def is_greeting(sentence: str) -> bool:
    """Whether a sentence only opens or closes a letter, a speech or a programme."""
    return len(sentence) <= _LONGEST_GREETING and _GREETING.match(sentence) is not None
