"""Every sample here is invented."""

import csv
import gzip
import hashlib
import io
import json
import random
from pathlib import Path

import pytest
from conftest import ncls
from hypothesis import given
from hypothesis import strategies as st
from raw_corpora import doc


def imported(layout, text, *flags, status=0):
    data = text if isinstance(text, bytes) else text.encode()
    return ncls("import", "--format", layout, *flags, stdin=data, status=status)


def saved(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))
    return name


def sentence(number, english, chinese, corrected=None):
    blocks = [(f"EN-REF{number}", english), (f"ZH-REF{number}", chinese)]
    blocks += [(f"ZH-REF{number}-human-corrected", corrected)] if corrected else []
    return [*blocks, (f"Back-Translated-EN-REF{number}", english.lower())]


ARTICLE = ("Article", "The ferry is back. AT&T says 1 < 2.")
EN2ZH = doc(0, ARTICLE, *sentence(1, "Ferry back", "渡轮回来"), *sentence(2, "Fares up", "票价上"))
LCSTS = "".join(
    f"<doc id={n}>\n    <summary>\n        渡轮复航{n}\n    </summary>\n"
    f"    <short_text>\n        <b>渡轮&码头{n}。\n    </short_text>\n</doc>\n"
    for n in range(3)
)
STORY = "(CNN) -- It sailed.\n\nAll cheered.\n\n@highlight\n\nFerry back\n\n@highlight\n\n@x glad\n"
MSMO = "@title\nFerry\n\n@body\nIt sailed.\n\n@summary\nFerry back\n\n@summary\nAll glad\n"
TABLE = 'document,summary\n"It sailed, ""at last"".\nAll cheered.",渡轮复航\n007,=1+1\n'
ROWS = [
    {"document": 'It sailed, "at last".\nAll cheered.', "summary": "渡轮复航"},
    {"document": "007", "summary": "=1+1"},
]
SAMPLES = {
    "ncls": EN2ZH,
    "lcsts": LCSTS,
    "story": STORY,
    "msmo": MSMO,
    "csv": TABLE,
    "json": json.dumps(ROWS, indent=2, ensure_ascii=False),
    "jsonl": "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS),
    "text": "渡轮复航。\n\nAll cheered.\n",
}


@pytest.mark.parametrize("layout", SAMPLES)
def test_a_file_as_people_save_it_reads_as_a_clean_one(layout):
    text = SAMPLES[layout]
    clean = imported(layout, text).records
    assert clean
    for variant in ("\ufeff" + text.replace("\n", "\r\n"), text.replace("\n", "\r"), text.strip()):
        assert imported(layout, variant).records == clean
    assert imported(layout, f"\n{text}\n\n").records == clean
    for encoding in ("gbk", "utf-16"):
        assert imported(layout, text.encode(encoding), "--encoding", encoding).records == clean
    assert imported(layout, text.encode("utf-16")).records == clean  # it has a byte order mark
    assert imported(layout, text.encode("utf-8-sig"), "--encoding", "gbk").records == clean
    assert "--encoding" in imported(layout, text.encode("utf-16-le"), status=1).stderr


@pytest.mark.parametrize("layout", SAMPLES)
def test_a_damaged_file_gives_records_or_one_line_that_says_why(layout):
    rng, clean = random.Random(layout), SAMPLES[layout].encode()
    splinters = [b"", b"\n", b"\r", b'"', b",", b"<", b"{", b"]", b"\\", b"@", b"\0", b"\xff"]
    for _ in range(60):
        data = clean
        for _ in range(rng.randint(1, 3)):
            start, other = rng.randrange(len(data) + 1), rng.randrange(len(clean))
            put = rng.choice([*splinters, clean[other : other + 30]])
            data = data[:start] + put + data[start + rng.choice([0, 1, 8, 999]) :]
        result = imported(layout, data, status=None)
        assert all(isinstance(record, dict) for record in result.records)
        if result.status:
            assert result.status == 1 and result.stderr.splitlines()[-1].startswith("Error: "), data


def test_gbk_without_the_flag_names_the_line_and_the_remedy():
    stderr = imported("lcsts", LCSTS.encode("gbk"), status=1).stderr
    assert "line 3" in stderr and "--encoding" in stderr


@pytest.mark.parametrize("layout", ["ncls", "lcsts", "csv", "json", "jsonl"])
def test_an_empty_input_gives_no_output(layout):
    assert imported(layout, "").stdout == ""


def test_en2zhsum():
    assert imported("ncls", EN2ZH).records == [
        {
            "id": "0",
            "document": ARTICLE[1],
            "summary": ["Ferry back", "Fares up"],
            "target": ["渡轮回来", "票价上"],
            "back_translation": ["ferry back", "fares up"],
        }
    ]


def test_a_test_split_has_both_references():
    text = doc(0, ARTICLE, *sentence(1, "Ferry back", "渡轮回来", "渡轮复航"))
    (record,) = imported("ncls", text).records
    assert (record["target"], record["target_mt"]) == (["渡轮复航"], ["渡轮回来"])


def test_zh2ensum_is_joined_with_lcsts_by_id():
    back = ("back-translated-ZH-summary", "回")
    text = doc(2, ("EN-summary", "Ferry"), ("EN-summary-human-corrected", "A ferry"), back)
    text += doc(0, ("EN-summary", "Boat"), back)
    Path("PART_I.txt.gz").write_bytes(gzip.compress(LCSTS.encode()))
    first, second = imported("ncls", text, "--lcsts", "PART_I.txt.gz").records
    assert first == {
        "id": "2",
        "document": "<b>渡轮&码头2。",
        "summary": "渡轮复航2",
        "target": "A ferry",
        "target_mt": "Ferry",
        "back_translation": "回",
    }
    assert (second["summary"], second["target"]) == ("渡轮复航0", "Boat")
    assert "--lcsts" in imported("ncls", text, status=1).stderr
    unknown = doc(9, ("EN-summary", "Ferry"))
    assert "no id 9" in imported("ncls", unknown, "--lcsts", "PART_I.txt.gz", status=1).stderr


def test_lcsts_labels_select_the_test_set_and_forbid_the_join():
    texts = [("summary", "题"), ("short_text", "文")]
    text = "".join(
        doc(n, *texts).replace(">", f">\n<human_label>{n}</human_label>", 1) for n in (2, 3)
    )
    kept = imported("lcsts", text, "--min-label", 3).records
    assert kept == [{"id": "3", "document": "文", "summary": "题", "human_label": 3}]
    joined = imported("ncls", "", "--lcsts", saved("PART_III.txt", text), status=1)
    assert "needs PART_I" in joined.stderr


def test_a_broken_record_costs_only_itself():
    text = LCSTS.replace("</doc>\n", "", 1)
    assert "line 1: the record has no </doc>" in imported("lcsts", text, status=1).stderr
    assert [r["id"] for r in imported("lcsts", text, "--skip-invalid").records] == ["1", "2"]
    cut = imported("lcsts", LCSTS[:-20], status=1)
    assert len(cut.records) == 2 and "cut short" in cut.stderr


@pytest.mark.parametrize(
    ("layout", "actual"),
    [("ncls", "lcsts"), ("lcsts", "ncls"), ("lcsts", "csv"), ("story", "msmo"), ("json", "csv")],
)
def test_the_wrong_format_is_an_error(layout, actual):
    result = imported(layout, SAMPLES[actual], status=1)
    assert "stdin, line 1" in result.stderr and not result.stdout


def test_a_folder_says_what_it_cannot_give():
    saved("news/a.txt", "It sailed.")
    saved("news/.DS_Store", "")
    assert imported("text", "", "news").stderr == ""
    saved("news/b.md", "It sank.")
    assert "not .txt: b.md" in imported("text", "", "news").stderr
    Path("news/c.txt").write_text("A café", "cp1252")
    assert "iconv" in imported("text", "", "news", status=1).stderr


def test_stories_are_found_in_folders_and_split_by_url():
    urls = ["https://example.org/b", "https://example.org/a", "https://example.org/c"]
    ids = [hashlib.sha1(url.encode()).hexdigest() for url in urls]
    for name in ids:
        saved(f"stories/{name}.story", STORY)
    texts = {"document": "(CNN) -- It sailed.\nAll cheered.", "summary": ["Ferry back", "@x glad"]}
    everything = imported("story", "", "stories").records
    assert everything == [{"id": name, **texts} for name in sorted(ids)]
    split = imported("story", "", "stories", "--urls", saved("urls.txt", "\n".join(urls[:2])))
    assert [record["id"] for record in split.records] == ids[:2]


@pytest.mark.parametrize("text", [MSMO, MSMO.replace("back\n\n@summary", "back")])
def test_msmo_has_one_summary_marker_or_many(text):
    texts = {"document": "It sailed.", "title": "Ferry", "summary": ["Ferry back", "All glad"]}
    assert imported("msmo", "", saved("a.1.txt", text)).records == [{"id": "a.1", **texts}]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize(
    "above", ["", "sep={0}\n", "Ferry report\n\n", "Ferry report{0}\n{0}\n", "\ufeff"]
)
def test_tables_as_spreadsheets_save_them(delimiter, above):
    table = io.StringIO()
    rows = [["Document ", "SUMMARY"], ROWS[0].values(), ["", ""], ROWS[1].values()]
    csv.writer(table, delimiter=delimiter).writerows(rows)
    assert imported("csv", above.format(delimiter) + table.getvalue()).records == ROWS


@given(st.lists(st.lists(st.text('ab雨,;\t"\n ', max_size=9), min_size=2, max_size=2), max_size=5))
def test_a_table_and_an_array_read_back_as_they_were_written(rows):
    records = [{"document": a.strip(), "summary": b.strip()} for a, b in rows if (a + b).strip()]
    table = io.StringIO()
    csv.writer(table).writerows([["document", "summary"], *rows])
    assert imported("csv", table.getvalue()).records == records
    assert imported("json", json.dumps(records)).records == records


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n3,4\n5,6,7\n", "line 4: the row has 3 cells"),
        ("id,a\n1,x\n2,y, z\n3,v, w\n4,t, u\n", "line 3: the row has 3 cells"),
        ("PK\3\4\0", "--format xlsx"),
        ("a,b,a\n1,2,3\n", '"a" twice'),
        ('a\tb\n"Hi" he said\t2\n', "--no-quotes"),
        ('a,b\n"never closed,2\n3,4\n', "line 2: not valid CSV"),
    ],
)
def test_an_ambiguous_table_is_refused(text, message):
    assert message in imported("csv", text, status=1).stderr


@pytest.mark.parametrize(
    ("text", "header", "count"),
    [
        ("a\tb\nAl, 54, quit.\tOut\nRain, hail, snow\tWet\nUp, down, up\tOdd\n", "a b", 3),
        ("a;b\nAl, Bo, Cy;Out\nRain, hail, snow;Wet\n", "a b", 2),
        ("text\nHello, world.\nYes, it rained.\n", "text", 2),
        ("a,b\nOne,x,\nTwo,y,\n", "a b", 2),
        ("a,b\nOne,target\nTwo,y\n", "a b", 2),
        (",text\n0,One\n1,Two\n", "column_1 text", 2),
        ("By,Al,\nOn,Monday,\n,,\nid,a,b\n1,One,x\n", "id a b", 1),
        ("By,Al,\nid,document,b\n1,One,x\n", "id document b", 1),
        (",Report,\nid,a,b\n1,One,x\n", "id a b", 1),
        ("Summary,,\nid,a,b\n1,One,x\n", "id a b", 1),
        ("Report, May\na\tb\nOne\tx\nTwo\ty\n", "a b", 2),
        ("My export\ndocument\nOne, two\n", "document", 1),
    ],
)
def test_the_header_is_found(text, header, count):
    assert [list(record) for record in imported("csv", text).records] == [header.split()] * count


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Report\na,b\n1,2\n", "line 1: rows skipped"),
        ("a,b\n1,2\n3", "line 3: rows with too few cells"),
        ('a\tb\n"We win.\t1\nThat is all."\t2\n', "--no-quotes"),
    ],
)
def test_a_doubtful_row_is_warned_of(text, message):
    assert message in imported("csv", text).stderr


def test_skip_invalid_passes_a_bad_row_and_a_bad_file():
    assert imported("csv", 'a,b\n1,"2"x\n3,4\n', "--skip-invalid").records == [{"a": "3", "b": "4"}]
    saved("texts/a.txt", "渡轮", "gbk")
    saved("texts/.copies/b.txt", "hidden")
    Path("texts/c.1.txt.gz").write_bytes(gzip.compress(b"packed"))
    result = imported("text", "", "texts", "--skip-invalid")
    assert [record["document"] for record in result.records] == ["packed"]
    assert "skipped texts/a.txt, line 1: the text is not UTF-8" in result.stderr


def test_quotes_can_be_only_text():
    result = imported("csv", 'a\tb\n"Hi" he said\t"2\n', "--no-quotes")
    assert result.records == [{"a": '"Hi" he said', "b": '"2'}]


def test_a_json_array_larger_than_the_buffer_keeps_every_value():
    records = [{"id": 10**30 + n, "document": "雨]," * n, "x": [{"y": 0.1}]} for n in range(400)]
    assert imported("json", json.dumps(records)).records == records
    cut = imported("json", json.dumps(records)[:-30], status=1)
    assert cut.records == records[:-1] and "not valid JSON" in cut.stderr


def test_map_renames_and_never_overwrites():
    text = "Article,Title,document\nbody,head,other\n"
    flags = ("--map", "summary=title", "--map", "document=article")
    assert "would overwrite" in imported("csv", text, *flags, status=1).stderr
    result = imported("csv", text, *flags, "--map", "kind=document")
    assert result.records == [{"document": "body", "summary": "head", "kind": "other"}]
    assert '"Article"' in imported("csv", text, "--map", "target=nope", status=1).stderr


def test_group_by_gathers_sentences_into_documents():
    text = "doc,document\na,One.\na,Two.\nb,Three.\n"
    expected = [{"doc": "a", "document": ["One.", "Two."]}, {"doc": "b", "document": ["Three."]}]
    assert imported("csv", text, "--group-by", "doc").records == expected
    assert "sort" in imported("csv", f"{text}a,Four.\n", "--group-by", "doc", status=1).stderr


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "A well-\nknown ferry\n  sailed.\n \nAll cheered.",
            "A well-known ferry sailed.\nAll cheered.",
        ),
        ("　　渡轮今天\n复航。\n　　众人欢呼。", "渡轮今天复航。\n众人欢呼。"),
    ],
)
def test_unwrap(text, expected):
    assert imported("text", text, "--unwrap").records[0]["document"] == expected


def test_hard_wrapping_is_noticed():
    assert "--unwrap" in imported("text", "the ferry sailed at\n" * 9).stderr
    assert imported("text", "The ferry sailed.\n" * 9).stderr == ""


def test_parallel_files_never_shift():
    files = saved("a.en", "one\u2028half\n\nthree\n"), saved("a.zh", "一\r\n二\r\n三\r\n\r\n")
    pairs = [(r["document"], r["target"]) for r in imported("parallel", "", *files).records]
    assert pairs == [("one\u2028half", "一"), ("", "二"), ("three", "三")]
    short = imported("parallel", "", files[0], saved("b.zh", "一\n二\n"), status=1)
    assert "a.en, line 3: b.zh has already ended" in short.stderr and not short.stdout


def test_a_stray_carriage_return_does_not_cut_a_line():
    files = saved("a.en", "one\rhalf\ntwo\n"), saved("a.zh", "一\n二\r半\n")
    pairs = [(r["document"], r["target"]) for r in imported("parallel", "", *files).records]
    assert pairs == [("one\rhalf", "一"), ("two", "二\r半")]
    old_mac = imported("parallel", "", saved("b.en", "one\rtwo\r"), files[1]).records
    assert [record["document"] for record in old_mac] == ["one", "two"]


@pytest.mark.parametrize("layout", SAMPLES)
def test_a_record_over_the_limit_is_refused(layout):
    start = '[{"document": "' if layout == "json" else ""
    assert "16 MiB" in imported(layout, start + "a" * 17 * 2**20, status=1).stderr


def test_a_nul_character_is_named():
    refused = ncls("import", "--format", "csv", stdin=b"document\nIt\0 rains.\n", status=1)
    assert "line 2" in refused.stderr and "NUL character" in refused.stderr
