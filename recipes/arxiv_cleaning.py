"""From one raw cn-chat-arxiv entry to a clean paper, or the reason that it is unusable."""

import re
from dataclasses import dataclass
from typing import Any

from ncls_cli.text.script import detect_script, has_han, tidy_spaces

ABSTRACT_LIMIT = 1000  # the corpus cuts English abstracts here, preamble included

_TITLE_TAIL = re.compile(r"[(（\[]\s*arxiv\s*[:：].*", re.IGNORECASE)
_ENGLISH_PREAMBLE = re.compile(r"^arXiv:\S+ Announce Type: \S+ Abstract: ")
_CHINESE_LABEL = re.compile(r"^(?:论文|翻译|中文|过|后|的)*(?:摘要|标题)\s*[:：]\s*")
_CHINESE_ID = re.compile(
    r"^.{0,16}?\d{4}\.\d{5}v\d+(?=.{0,8}类型)\W*|^arXiv\s*[:：]\s*[\d.]+(?:v\d+)?[\s，。,]*"
)
# The preamble was translated freely. It ends at "Abstract:", or else with the announcement's type.
_CHINESE_PREAMBLE = re.compile(
    r"^.{0,30}?(?:摘要|Abstract|抽象|简介|概要)\s*[:：]\s*"
    r"|^.{0,6}?(?:类型|Type)\s*[:：]\s*"
    r"(?:(?:替换|替代|交叉|跨领域|跨界|跨|新的|新论文|新|replace|cross|new)[-\s。，]*)+(?:摘要\s*)?"
)
_WRAPPED = re.compile(
    r'《([^《》]*)》|“([^“”]*)”|"([^"]*)"|「([^「」]*)」|[(（\[【]([^()（）]*)[)）\]】]'
)
_MAX_CHINESE_TITLE = 100


class Unusable(Exception):
    """Its message is the reason, which the recipe counts."""


@dataclass(frozen=True)
class Paper:
    id: str
    title: dict[str, str]  # by language
    abstract: dict[str, str]
    cut: bool  # the English abstract stops short, and its translation may invent an ending


def clean_paper(paper_id: str, entry: dict[str, Any]) -> Paper:
    raw = [
        entry.get(key) for key in ("title", "translated_title", "abstract", "translated_abstract")
    ]
    texts = [tidy_spaces(value) for value in raw if isinstance(value, str)]
    if len(texts) < len(raw) or not all(texts):
        raise Unusable("a text is missing")
    title = {"en": _clean_title(texts[0]), "zh": _clean_title(texts[1])}
    abstract = {"en": _ENGLISH_PREAMBLE.sub("", texts[2]), "zh": _clean_chinese_abstract(texts[3])}
    if not has_han(title["zh"]) or detect_script(abstract["zh"]) != "zh":
        raise Unusable("left untranslated")
    if detect_script(title["en"]) != "en" or detect_script(abstract["en"]) != "en":
        raise Unusable("the original is not English")
    if len(title["zh"]) > min(_MAX_CHINESE_TITLE, len(title["en"]) + 10):
        raise Unusable("the title holds more than a title")
    if len(abstract["zh"]) < len(abstract["en"]) / 8:
        raise Unusable("the translated abstract is a fragment")
    return Paper(paper_id, title, abstract, cut=len(entry["abstract"]) >= ABSTRACT_LIMIT)


def _clean_title(title: str) -> str:
    title = _CHINESE_LABEL.sub("", _TITLE_TAIL.sub("", title)).rstrip(" .。")
    wrapped = _WRAPPED.fullmatch(title)
    if wrapped and has_han(title):
        title = "".join(wrapped.groups("")).rstrip(" .。")
    return title.strip()


def _clean_chinese_abstract(abstract: str) -> str:
    abstract = _CHINESE_LABEL.sub("", abstract)
    abstract, had_id = _CHINESE_ID.subn("", abstract)
    if had_id or abstract.startswith("公告类型"):
        abstract = _CHINESE_PREAMBLE.sub("", abstract, count=1)
    return abstract
