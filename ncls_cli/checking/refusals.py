"""Telling an LLM's refusal from an answer."""

import re

_REFUSAL = re.compile(
    r"\W{0,3}(?:(?:I['’]?m|I am) (?:\w+ )?(?:sorry|afraid)|sorry|I apologi[sz]e|unfortunately)?"
    r"[,.!]? ?(?:but )?(?:as an? (?:AI|language model)\b"
    r"|I(?: can['’]?t| can ?not| won['’]t|(?: am|['’]m) (?:unable|not able) to) "
    r"(?:help (?:you )?with|assist|translate|summari[sz]e|provide|comply|fulfil|answer|do that"
    r"|process|complete th|continue with))"
    r"|\W{0,3}(?:(?:很|非常|十分)?抱歉|对不起|您好|你好)?[，,。！]?但?是?(?:作为一?个?(?:AI|人工智能|语言模型)"
    r"|(?:这个问题)?我(?:暂时|目前)?(?:无法|不能|没法|不便)(?:为您|为你|给到?您?|对此)?"
    r"(?:翻译|提供|协助|帮助|帮[你您]|回答|处理|完成|总结|满足|相关))",
    re.IGNORECASE,
)
_SAYS_IT_CANNOT = re.compile(
    r"(?i)\b(?:sorry|apolog|can['’]?t|can ?not|unable|not able|won['’]t|as an? AI"
    r"|leid|désolé|siento)"
    r"|抱歉|对不起|无法|不能|没法|不了|作为.{0,2}(?:AI|人工智能)"
)


def is_refusal(output: str, source: str) -> bool:
    """Unless the source begins by saying much the same, as a customer's letter may."""
    return bool(_REFUSAL.match(output.lstrip())) and not _SAYS_IT_CANNOT.search(source[:100])
