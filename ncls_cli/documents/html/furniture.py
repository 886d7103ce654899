"""Recognizing what belongs to a site and not to its article: menus, buttons, links, comments."""

import re
from enum import IntEnum

from ncls_cli.documents.html.blocks import Block, Box


class Suspicion(IntEnum):
    NONE = 0
    SOME = 1  # a section of an article could have this name too, so its content decides
    STRONG = 2


def _names(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{'|'.join(words.split())})(?![a-z])")


_STRONG_NAMES = _names(
    r"comments? comment(?:s?list|s?box|s?area|s?wrap|s?content|body|text|s?container) disqus cmts? "
    r"pinglun cookies?(?:bar|banner|notice)? consent gdpr newsletter\w* advert\w* popup modal "
    r"breadcrumbs? navigation contentinfo complementary (?:site|page)?footer copyright sidebar "
    r"outbrain taboola paywall login sign-?(?:in|up) subscri(?:be|ption) noprint editsection"
)
_WEAK_NAMES = re.compile(
    r"relat|recom|share|sharing|social|promo|sponsor|popular|trending|toolbar|pagina|author|banner"
    r"|widget|footer|comment|sidebar|menu|disclaim|statement|qrcode|read-?more|gallery|slideshow"
    r"|(?<![a-z])(?:nav|ads?|tags?|tools?|foot|side|aside|rail|hot|more|meta|bio|toc|ewm)(?![a-z])"
)
# Such a class tells of the page's layout or the post's subject, and not of the box itself.
_NO_NAME = re.compile(r"(?<!\S)(?:has|with|no|tag|category|is)[-_]\S+")

_LABEL = re.compile(
    r"\W*(?:(?:广告|打印|打印本页|关闭|关闭窗口|关闭本页|收藏|分享|举报|反馈|纠错|点赞|评论|返回顶部|返回首页|返回列表"
    r"|展开全文|阅读全文|正文|字号|字体|[大中小](?=\W)|首页|尾页|上一页|下一页|微信|微博|我要\w\w)\W*)+"
    r"|(?i:advertisement|sponsored|share|tweet|print|email|loading\W*|continue reading.{0,24}"
    r"|share (?:this|on) \w+|skip to \w+ ?\w*|back to top|show more|read more|view comments)"
)
_LEADS_ELSEWHERE = re.compile(
    r"\W*(?:(?:相关|推荐|延伸|热门|热点|精彩|更多|往期|最新|网友)\W*"
    r"(?:阅读|新闻|文章|报道|推荐|链接|内容|资讯|评论|回顾|视频|稿件)|猜你喜欢|为[你您]推荐|[你您]可能.{2,8}"
    r"|(?i:(?:related|recommended|more|popular|top) (?:stories|articles|posts|news|coverage)"
    r"|you (?:may|might) (?:also )?like|most (?:read|popular)|read next|leave a (?:reply|comment)"
    r"|\d+ (?:comments|responses))|评论\W*\d*)\W*"
)
_EDITORS_CREDIT = re.compile(r"\W*(?:责任编辑|责编)\s*[：:|丨/]")
_LONGEST_LABEL = 40  # characters


def suspicion_of(box: Box, first: Block) -> Suspicion:
    """How much a box's tag, names and first paragraph suggest that it is furniture."""
    if box.tag == "footer" and box.parent and box.parent.tag in ("blockquote", "figure"):
        return Suspicion.NONE
    if box.tag in ("nav", "footer", "dialog", "menu"):
        return Suspicion.STRONG
    if box.tag in ("body", "main"):
        return Suspicion.NONE
    if box.classes or box.id:
        classes = _NO_NAME.sub("", box.classes)
        if _STRONG_NAMES.search(classes):
            return Suspicion.STRONG
        # A section's id is often made from its heading, whatever that is about.
        is_section = first.role == "heading" and not leads_elsewhere(first.text)
        if not is_section and box.tag != "p" and _STRONG_NAMES.search(box.id):
            return Suspicion.STRONG
        names = f"{classes} {box.id}"
        if _WEAK_NAMES.search(names) or _STRONG_NAMES.search(names):
            return Suspicion.SOME
    return Suspicion.SOME if box.tag in ("aside", "form") else Suspicion.NONE


def has_doubtful_name(box: Box) -> bool:
    """Whether a box is suspected for no more than its id, or for the word "comment"."""
    names = set(_STRONG_NAMES.findall(box.classes))
    return box.tag in ("div", "section", "p") and names <= {"comment", "comments"}


def signs_off(text: str) -> bool:
    """Whether a paragraph is the editor's credit, with which a Chinese article ends."""
    return _EDITORS_CREDIT.match(text) is not None


def is_label(text: str) -> bool:
    """Whether a paragraph is only the label of a button or an advertisement."""
    return len(text) <= _LONGEST_LABEL and _LABEL.fullmatch(text) is not None


def leads_elsewhere(text: str) -> bool:
    """Whether a paragraph is the heading of a list of other articles, or of comments."""
    return len(text) <= _LONGEST_LABEL and _LEADS_ELSEWHERE.fullmatch(text) is not None
