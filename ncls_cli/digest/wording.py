"""The digest page's own words, in its reader's language. Other languages get English."""

from dataclasses import dataclass

from ncls_cli.text.chinese import to_script_of
from ncls_cli.text.languages import base_language, is_traditional, language_code

# Each phrase in English and in Chinese. A bar divides the singular from the plural.
_PHRASES = {
    "title": ("Digest", "今日摘要"),
    "stories": ("{} story|{} stories", "{} 篇"),
    "doubtful": ("{} to check", "{} 篇待核对"),
    "reprints": ("{} reprint merged|{} reprints merged", "合并转载 {} 篇"),
    "delivered": ("{} sent before", "{} 篇此前已发"),
    "failures": ("{} file not read|{} files not read", "{} 个文件未能读取"),
    "nothing": ("There is nothing new.", "没有新内容。"),
    "stopped": (
        "An error stopped the run, so stories are missing.",
        "运行因出错而中止，本摘要不完整。",
    ),
    "contents": ("Contents", "目录"),
    "check": ("check", "待核对"),
    "source": ("source:", "原文："),
    "missing": ("Left out:", "漏译："),
    "negation": ("The meaning may be reversed. The source has:", "意思可能译反。原文："),
    "added negation": ("The source has no such negation.", "原文没有这一否定。"),
    "not in source": ("not in the source", "原文未见"),
    "scanned": ("from a scan", "识别自图片"),
    "also": ("Also in:", "另见："),
    "more": ("and {} more", "及另外 {} 篇"),
    "unread": ("Files that could not be read", "未能读取的文件"),
    "legend": (
        "These summaries were made by machine, and the grey text is the source of each line. "
        "The checks mark what they doubt, but they miss some errors.",
        "摘要由机器生成，灰色文字是每一句的原文。有疑问之处已标出，但检查难免遗漏。",
    ),
    "models": ("Made by ncls with:", "由 ncls 生成，所用模型："),
}
# A warning's detail is in English, so a Chinese reader is told its kind.
_KINDS_IN_CHINESE = {
    "number": "数字可能有误",
    "name": "名称可能有误",
    "negation": "肯定与否定可能译反",
    "omission": "可能有漏译",
    "glossary": "术语与词表不符",
    "language": "语言不符",
    "repetition": "内容有重复",
    "truncated": "部分内容被截断或未能读取",
    "unsupported": "原文中找不到依据",
    "refusal": "模型拒绝作答",
    "empty": "没有内容",
    "ocr": "文字识别自图片，可能有误",
}
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)


def language_tag(spelling: str) -> str:
    """The value of a `lang` attribute, by which a browser chooses the shapes of Han characters."""
    return "zh-Hant" if is_traditional(spelling) else language_code(spelling)


@dataclass(frozen=True)
class Wording:
    language: str

    @property
    def is_chinese(self) -> bool:
        return base_language(self.language) == "zh"

    def __call__(self, name: str, count: int = 0) -> str:
        english, chinese = _PHRASES[name]
        if self.is_chinese:
            return to_script_of(self.language, chinese.format(f"{count:,}"))
        forms = english.split("|")
        return (forms[0] if count == 1 else forms[-1]).format(f"{count:,}")

    def date(self, year: int, month: int, day: int) -> str:
        if self.is_chinese:
            return f"{year}年{month}月{day}日"
        return f"{day} {_MONTHS[month - 1]} {year}"

    def labelled(self, name: str, text: str) -> str:
        return self(name) + text if self.is_chinese else f"{self(name)} {text}"

    def warning(self, kind: str, detail: str, span: str, expected: str) -> str:
        """A warning as a sentence. All but its kind may be empty."""
        if kind == "negation" and (span or expected):
            is_added = detail.startswith("the source lacks") or not expected
            return self("added negation") if is_added else self.labelled("negation", expected)
        if not self.is_chinese or kind not in _KINDS_IN_CHINESE:
            return detail[:1].upper() + detail[1:] if detail else kind
        name = to_script_of(self.language, _KINDS_IN_CHINESE[kind])
        if span or expected:
            return f"{name}：{' → '.join(filter(None, (span, expected)))}"
        return name if kind in ("ocr", "empty", "refusal") else f"{name}（{detail}）"
