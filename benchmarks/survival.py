"""How often names and numbers reach the output: python -m benchmarks.survival OUTPUTS.jsonl...

One counts if both the document and its reference have it. A name is a word in Latin letters that a
Chinese text keeps, so one that is written in Chinese characters is not counted. Case is ignored.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterable

from ncls_cli.jsonl import Record
from ncls_cli.records import Source, join_segments, write_records

_KINDS = {
    "names": re.compile(r"[a-z][a-z0-9]+"),
    "numbers": re.compile(r"(?<![a-z\d])\d+(?:[.,]\d+)*", re.ASCII),
}


def survival(records: Iterable[Record]) -> Record:
    wanted, kept = Counter[str](), Counter[str]()
    for record in records:
        texts = [join_segments(record[f]).lower() for f in ("document", "target", "output")]
        for kind, pattern in _KINDS.items():
            document, reference, output = (set(pattern.findall(text)) for text in texts)
            wanted[kind] += len(document & reference)
            kept[kind] += len(document & reference & output)
    return {
        kind: {"count": count, "percent": round(100 * kept[kind] / count, 1)}
        for kind, count in (+wanted).items()
    }


if __name__ == "__main__":
    write_records({"file": path, **survival(Source([path]).read(dict))} for path in sys.argv[1:])
