"""The paper's corpora at toy size, in their raw formats, made from the examples."""

import hashlib

from conftest import EN2ZH, ZH2EN, read

SPLITS = {"train": slice(0, 22), "valid": slice(22, 26), "test": slice(26, 30)}


def block(tag, text):
    return f"<{tag}>\n{text}\n</{tag}>\n"


def doc(number, *blocks):
    return f"<doc id={number}>\n" + "".join(block(*each) for each in blocks) + "</doc>\n"


def save(path, texts):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(texts), encoding="utf-8")


def en2zhsum(number, record, test):
    machine = "关于" * test + record["target"]
    corrected = [("ZH-REF1-human-corrected", record["target"])] * test
    summary = [("EN-REF1", record["summary"]), ("ZH-REF1", machine), *corrected]
    back = ("Back-Translated-EN-REF1", record["summary"])
    return doc(number, ("Article", record["document"]), *summary, back)


def zh2ensum(number, record, test):
    machine = "On " * test + record["target"]
    corrected = [("EN-summary-human-corrected", record["target"])] * test
    back = ("Back-Translated-ZH-summary", record["summary"])
    return doc(number, ("EN-summary", machine), *corrected, back)


def lcsts(number, record, *label):
    return doc(number, *label, ("summary", record["summary"]), ("short_text", record["document"]))


def write_raw_corpora(root):
    """As in the real ones, the monolingual training sets hold the cross-lingual test sets."""
    english, chinese = (list(enumerate(read(path))) for path in (EN2ZH, ZH2EN))
    for split, part in SPLITS.items():
        for name, form, records in (
            ("EN2ZHSUM", en2zhsum, english),
            ("ZH2ENSUM", zh2ensum, chinese),
        ):
            texts = (form(*each, test=split == "test") for each in records[part])
            save(root / "NCLS-Data" / name / f"{name}_{split}.txt", texts)

    save(root / "LCSTS" / "PART_I.txt", (lcsts(*each) for each in chinese))
    for name, part in (("II", chinese[:2]), ("III", chinese[2:5])):
        texts = (lcsts(i, record, ("human_label", 5 - 2 * i)) for i, (_, record) in enumerate(part))
        save(root / "LCSTS" / f"PART_{name}.txt", texts)

    for split, part in (("val", english[:2]), ("test", english[2:4]), ("train", english[14:])):
        urls = [f"http://news.invalid/{number}" for number, _ in part]
        save(root / "cnndm" / "url_lists" / f"all_{split}.txt", (f"{url}\n" for url in urls))
        for url, (number, record) in zip(urls, part, strict=True):
            folder = root / "cnndm" / ("cnn", "dailymail")[number % 2] / "stories"
            story = [record["document"], "\n\n@highlight\n\n", record["summary"], "\n"]
            save(folder / f"{hashlib.sha1(url.encode()).hexdigest()}.story", story)
    for number, record in english[4:14]:
        article = f"@title\nNews\n\n@body\n{record['document']}\n\n@summary\n{record['summary']}\n"
        save(root / "msmo" / f"{number}.txt", article)

    for language, field in (("en", "summary"), ("zh", "target")):
        save(root / f"parallel.{language}", (f"{record[field]}\n" for _, record in english))
