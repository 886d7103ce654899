"""Wording that tells a reader nothing of the subject: a site's notices, and greetings."""

import re

# An article may be about copyright or QR codes, so a word alone is seldom enough.
_NOTICE = re.compile(
    r"版权所有(?![者人权])|^\W*(?:版权|免责|特别|郑重)声明(?:\W|$)|^\W*声明[：:].*(?:[本该]文|本[站网])"
    r"|未经.{0,16}(?:授权|许可|允许).{0,12}(?:不得|禁止|严禁|请勿).{0,12}(?:转载|复制|摘编)"
    r"|转载请|[不禁严][得止禁]转载|ICP[备证][\d：: ]|公网安备|不构成.{0,4}投资建议|如有侵权"
    r"|(?:仅|不)代表(?:本|该?作者|个人|.{0,6}[网报刊站台]).{0,8}(?:观点|立场)|敬请(?:关注|期待)\W*$"
    r"|^(?:本文|本站|本网|以上内容)(?!.{0,8}(?:数据|样本|研究)).{0,30}(?:转载|授权|原创|独家|来源|来自|首发)"
    r"|^\W*(?:请|欢迎)?(?:微信)?"
    r"(?:扫一扫|扫码(?:关注|下载|阅读|查看|分享|$)|扫描.{0,6}二维码|长按.{0,8}(?:二维码|识别)|识别二维码)"
    r"|^\W*(?:请|欢迎|敬请)?(?:关注|下载|打开|搜索).{0,16}(?:公众号|微信|客户端|APP|App)"
    r"(?:[^。]*$|.{0,12}(?:更多|即可|获取|阅读))"
    r"|^\W*(?:更多|相关)\w{0,6}(?:精彩|内容|资讯|新闻|信息|详情|报道).{0,20}(?:(?<![申邀])请|尽在|欢迎)"
    r"|^[本此该]邮件.{0,20}(?:保密|机密)|^\W*点击.{0,12}(?:查看|进入|阅读|下载|关注)"
    r"|^\W*(?:上一[篇条页]|下一[篇条页]|分享到|分享至|关键词|关键字|标签|本文链接|原文链接)\s*(?:[：:]|$)"
    r"|^\W*(?:责任编辑|责编|编辑|值班主任|校对|审核)\s*[：:|丨/ ]|返回\w{2,4}，?查看更多"
    r"|^\W*(?:请先?|立即|您需要)登[录陆]|^\W*\w{0,4}登[录陆]后.{0,8}(?:评论|查看|阅读)"
    r"|^\W*(?:本文|文中|应受访者).{0,20}化名|^\W*(?:本?文?图片?|视频|素材)均?(?:来自|来源于?)"
    r"|^\W*(?:原标题|发布时间|发布日期|更新时间|(?:文章|信息|稿件)?来源) ?[：:][^。]*$"
    r"|^[^。]*(?:浏览|阅读|点击)(?:次数|数|量) ?[：:][^。]*$"
    r"|^\W*(?:主办|承办|主管|技术支持|网站标识码|备案号?)(?:单位)? ?[：:]"
    r".*(?:人民政府|信息中心|ICP|\d{6})"
    r"|不良信息举报(?:电话|邮箱|[：:])|(?:信息服务|业务经营|文化经营|视听节目)许可证 ?[：:(（\dA-Z]"
    r"|^\W*(?:(?:关于我们|联系我们|网站地图|广告服务|设为首页|加入收藏|网站声明|法律声明)\W*){2}"
    r"|(?i:all rights reserved|^(?:copyright )?©|^copyright \d{4}"
    r"|^(?:we|this (?:web)?site) uses? cookies"
    r"|^(?:please )?(?:sign (?:up|in)|log ?in|subscribe) (?:to|for|now|here|today)\b"
    r"|^follow (?:us|@|.{1,40} on (?:twitter|facebook|instagram))|^click here\b"
    r"|^this (?:e-?mail|message)\b.{0,80}\b(?:confidential|intended (?:solely|only))"
    r"|^if you (?:have received this (?:e-?mail|message) in error|are not the intended recipient)"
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
    r"|请查收[^。]{0,12}。?$|如有.{0,6}(?:疑问|问题)，?请|此致|祝好|顺[祝颂致]|特此(?:通知|公告|通报)"
    r"|(?i:(?:dear|hi|hello|hey)\b[^.!?]{0,40}[,:!.]?$|ladies and gentlemen\W*$"
    r"|(?:(?:hi|hello|ok(?:ay)?|well|so)\W+)?good (?:morning|afternoon|evening|night)\b"
    r"|(?:(?:hi|hello|and|ok(?:ay)?|well|so)\W+)*"
    r"(?:thank you|(?:many )?thanks(?! to)|welcome (?:back|to|every))"
    r"|(?:please )?(?:let (?:me|us) know if you have|feel free to|do(?: not|n.t) hesitate to) "
    r"|(?:i )?hope (?:this|you|all)\b.{0,30}\b(?:well|good|great)\b"
    r"|(?:best|kind|warm) (?:regards|wishes)\b"
    r"|(?:yours )?sincerely\b|sent from my )"
)
_LONGEST_NOTICE, _LONGEST_GREETING = 250, 120  # characters


def is_notice(text: str) -> bool:
    """Whether a paragraph is worded like a site's notice. An article may quote one, though."""
    return len(text) <= _LONGEST_NOTICE and _NOTICE.search(text) is not None


def is_greeting(sentence: str) -> bool:
    """Whether a sentence only opens or closes a letter, a speech or a programme."""
    return len(sentence) <= _LONGEST_GREETING and _GREETING.match(sentence) is not None
