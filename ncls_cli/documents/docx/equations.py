"""A Word equation as a line of plain text."""

import re
from xml.etree.ElementTree import Element

from ncls_cli.documents.docx.package import value_of
from ncls_cli.documents.inline import GAP

_ONE_TERM = re.compile(r"-?[\w.]*|\([^()]*\)")


def equation_text(element: Element | None) -> str:
    """Write a formula as it would be typed: (a+b)/2, x^2 and √(x)."""
    if element is None or element.tag in ("del", "moveFrom") or element.tag.endswith("Pr"):
        return ""

    def term(name: str, sign: str = "") -> str:
        text = equation_text(element.find(name)).strip(GAP)
        if not text:
            return ""
        return sign + (text if _ONE_TERM.fullmatch(text) else f"({text})")

    def each(name: str) -> list[str]:
        return [equation_text(child) for child in element.findall(name)]

    match element.tag:
        case "t":
            return element.text or ""
        case "f":
            text = f"{term('num')}/{term('den')}"
        case "sSup" | "sSub" | "sSubSup":
            text = term("e") + term("sub", "_") + term("sup", "^")
        case "limLow" | "limUpp":
            text = f"{term('e')}{term('lim', '_' if element.tag == 'limLow' else '^')} "
        case "rad":
            degree = term("deg")
            text = f"{term('e')}^(1/{degree})" if degree else term("e", "√")
        case "nary":
            sign = value_of(element, "naryPr/chr", "∫")
            text = f"{sign}{term('sub', '_')}{term('sup', '^')} {''.join(each('e'))}"
        case "d":
            inside = value_of(element, "dPr/sepChr", "|").join(each("e"))
            text = (
                value_of(element, "dPr/begChr", "(") + inside + value_of(element, "dPr/endChr", ")")
            )
        case "func":
            text = f"{''.join(each('fName'))} {''.join(each('e'))}"
        case "mr":
            text = ", ".join(each("e"))
        case "m" | "eqArr" | "oMathPara":
            text = "; ".join(filter(None, map(equation_text, element)))
        case "r":
            return "".join(map(equation_text, element))
        case _:
            text = "".join(map(equation_text, element))
    return GAP + text + GAP
