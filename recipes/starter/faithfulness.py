"""What translations keep of their references: python -m recipes.starter.faithfulness < RECORDS

Each record has a `document`, a `target` and an `output`. The result is one record, in percent:
  numbers   of the reference's figures that the source states too, those in the output, by value
  figures   of the source's figures, those in the output, by value
  names     of the reference's names, those in the output; only for English, which has capitals
  doubled   the outputs that write a word twice in a row, where the reference does not
"""

import re
from collections.abc import Iterable

from ncls_cli.hints.dates import MONTHS
from ncls_cli.jsonl import Record
from ncls_cli.records import Source, write_records
from ncls_cli.text.numerals import find_numerals
from ncls_cli.text.script import HAN, has_han

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][A-Za-z]{2,}")  # where no sentence begins
_CALENDAR = re.compile(rf"{'|'.join(MONTHS)}|\w+day")
_DOUBLED = re.compile(rf"(?i)\b([a-z]{{2,}})[ -]\1\b|([{HAN}]{{1,4}})\2")


def values(text: str) -> set[str]:
    found = {f"{numeral.value:.10g}" for numeral in find_numerals(text)}
    return found | {str(number) for number, month in enumerate(MONTHS, 1) if month in text}


def figures(text: str) -> set[str]:
    return {f"{numeral.value:.10g}" for numeral in find_numerals(text) if not numeral.in_words}


def names(text: str) -> set[str]:
    return {name.lower() for name in _NAME.findall(text) if not _CALENDAR.fullmatch(name)}


def doubles(output: str, reference: str) -> bool:
    """Chinese rightly doubles in a word, as in 刚刚, and between two, as in 中国国家."""
    for match in _DOUBLED.finditer(output):
        if match[0].lower() in reference.lower():
            continue
        if match[1] or len(match[2]) > 1 or not _is_in_longer_words(output, match.start()):
            return True
    return False


def _is_in_longer_words(text: str, place: int) -> bool:
    import jieba

    jieba.setLogLevel("ERROR")
    words = jieba.tokenize(text, HMM=False)
    return all(len(word) > 1 for word, start, end in words if start <= place + 1 and end > place)


def measure(records: Iterable[Record]) -> Record:
    found: dict[str, list[bool]] = {"numbers": [], "figures": [], "names": [], "doubled": []}
    for record in records:
        output, reference = record["output"], record["target"]
        wanted = figures(reference) & values(record["document"])
        found["numbers"] += [value in values(output) for value in wanted]
        found["figures"] += [value in values(output) for value in figures(record["document"])]
        if not has_han(reference):
            words = set(re.findall("[a-z]+", output.lower()))
            found["names"] += [name in words for name in names(reference)]
        found["doubled"].append(doubles(output, reference))
    return {key: round(100 * sum(each) / len(each), 1) for key, each in found.items() if each}


if __name__ == "__main__":
    write_records([measure(Source([]).read(dict))])
