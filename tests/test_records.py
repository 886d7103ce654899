"""The record layer, seen through the cheapest command that uses all of it."""

import gzip
import json
import lzma
import signal
import subprocess

import pytest
from conftest import EN2ZH, NCLS, jsonl, ncls, read
from hypothesis import given
from hypothesis import strategies as st

from ncls_cli.jsonl import MAX_RECORD_BYTES, format_record, parse_line

RECORDS = [{"id": 1, "document": "It rains. We stay."}, {"id": 2, "document": "下雨了。我們走。"}]
CLEAN = jsonl(RECORDS)
BOM = b"\xef\xbb\xbf"


@pytest.mark.parametrize(
    "data",
    [
        BOM + CLEAN,
        b"".join(BOM + line for line in CLEAN.splitlines(keepends=True)),
        CLEAN.replace(b"\n", b"\r\n"),
        b"\n \n" + CLEAN.replace(b"\n", b"\n\r\n\t\n"),
        CLEAN.rstrip(),
        "\n".join(map(json.dumps, RECORDS)).encode(),
    ],
    ids=["bom", "bom of each cat file", "crlf", "blank lines", "no last newline", "escaped"],
)
def test_ordinary_files_read_like_a_clean_one(data):
    assert ncls("segment", stdin=data).stdout == ncls("segment", stdin=CLEAN).stdout
    assert "我們走" in ncls("segment", stdin=data).stdout


def test_files_are_read_in_order_through_their_compression(tmp_path):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(jsonl(RECORDS[:1])))
    (tmp_path / "b.jsonl.xz").write_bytes(lzma.compress(jsonl(RECORDS[1:])))
    assert ncls("segment", "a.jsonl.gz", "b.jsonl.xz") == ncls("segment", stdin=CLEAN)


@pytest.mark.parametrize("name", ["cut.jsonl.gz", "cut.jsonl.xz", "missing.jsonl", "."])
def test_an_unreadable_file_is_named(tmp_path, name):
    (tmp_path / "cut.jsonl.gz").write_bytes(gzip.compress(CLEAN)[:-12])
    (tmp_path / "cut.jsonl.xz").write_bytes(lzma.compress(CLEAN)[:-12])
    assert f"{name}: cannot be read" in ncls("segment", name, status=1).stderr


@pytest.mark.parametrize(
    "value",
    [
        "123456789012345678901234567890",
        "9" * 5000,
        "0.12345678901234567890123",
        "1e999",
        '{"deep": [1e-999, null, true]}',
        '"a\u2028b"',
        r'"\ud83d alone"',
    ],
    ids=lambda value: value[:12],
)
def test_other_fields_pass_through_untouched(value):
    line = f'{{"x": {value}, "document": "Hi."}}'
    assert ncls("segment", stdin=line.encode()).stdout == f'{line[:-1]}, "output": ["Hi."]}}\n'


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(st.text(), JSON, max_size=3))
def test_a_record_survives_writing_and_reading(record):
    line = format_record(record)
    assert b"\n" not in line
    assert parse_line(line) == record


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"document": "a"', "not valid JSON"),
        (
            b'[{"document": "a"}]',
            "JSON array, not one object per line; convert it with: ncls import",
        ),
        ("渡轮复航".encode(), "ncls import --format csv, text or parallel"),
        (b"{", "spans several lines"),
        (b'"text"', "expected a JSON object"),
        (b'{"document": "a"}\r{"document": "b"}', "carriage return"),
        ('{"document": "下雨"}'.encode("gbk"), "ncls import --format jsonl --encoding NAME"),
        ('{"document": "a"}'.encode("utf-16"), "not UTF-8"),
        ('{"document": "a"}'.encode("utf-16-le"), "not UTF-8"),
        (gzip.compress(b"", mtime=0), "compressed"),
        (b'{"text": "a", "id": 3}', '(the record has "text", "id"); pick another with --field'),
        (b'{"document": null}', "must be a string or a list of strings, not null"),
        (b'{"document": ["a", 1]}', "must be a string or a list of strings"),
        (b'{"x": ' + b"[" * 300 + b"]" * 300 + b"}", "nested too deeply"),
        (b'{"x": ' + b"[" * 200_000, "nested too deeply"),
        (b'{"document": "' + b"a" * (MAX_RECORD_BYTES + 200_000) + b'"}', "over 16 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_stops_the_command_or_is_skipped(tmp_path, line, cause):
    (tmp_path / "in.jsonl").write_bytes(CLEAN + line + b"\n" + CLEAN)
    stopped = ncls("segment", "in.jsonl", status=1)
    assert [record["id"] for record in stopped.records] == [1, 2]
    (message,) = stopped.stderr.splitlines()
    assert "in.jsonl, line 3: " in message and cause in message

    skipped = ncls("segment", "in.jsonl", "--skip-invalid")
    assert [record["id"] for record in skipped.records] == [1, 2, 1, 2]
    assert cause in skipped.stderr and "skipped: 1" in skipped.stderr


def test_the_first_record_decides_the_field_for_the_whole_stream():
    both, plain = {"document": "Doc.", "output": "Out."}, {"document": "Doc."}
    assert ncls("segment", stdin=[both, both]).outputs == [["Out."], ["Out."]]
    assert ncls("segment", stdin=[plain, both]).outputs == [["Doc."], ["Doc."]]
    assert 'line 2: no "output"' in ncls("segment", stdin=[both, plain], status=1).stderr
    moved = ncls("segment", "--field", "document", "--to", "parts", stdin=[both])
    assert moved.records == [{**both, "parts": ["Doc."]}]


def test_a_new_output_removes_a_stale_nbest():
    record = {"output": "Out.", "nbest": []}
    assert "nbest" not in ncls("segment", stdin=[record]).records[0]
    assert "nbest" in ncls("segment", "--to", "parts", stdin=[record]).records[0]


def test_text_sets_records_of_several_lines_apart():
    records = [{"document": text} for text in ("One.", "Two.", "It is. It was.")]
    assert ncls("segment", "--text", stdin=records).stdout == "One.\nTwo.\n\nIt is.\nIt was.\n"


@pytest.mark.parametrize(
    "command",
    [
        *("segment", "lexrank", "decode", "stats", "sample -n 0"),
        *("translate", "rtt-filter", "split-pairs"),
    ],
)
def test_an_empty_input_gives_no_output(command):
    assert ncls(*command.split()).stdout == ""


@pytest.mark.parametrize(
    "command", ["train --preset tiny", "vocab", "score", "score --per-record", "report"]
)
def test_commands_that_need_records_refuse_an_empty_input(command, tmp_path):
    assert "no " in ncls(*command.split(), status=1).stderr.splitlines()[-1]
    assert not list(tmp_path.iterdir())


def start(*arguments):
    pipe = subprocess.PIPE
    return subprocess.Popen([*NCLS, *arguments], stdin=pipe, stdout=pipe, stderr=pipe)


@pytest.mark.parametrize("command", ["segment", "decode -m starter"])
def test_a_slow_producer_is_answered_and_ctrl_c_is_quiet(command):
    with start(*command.split()) as process:
        for record in RECORDS:
            process.stdin.write(jsonl([record]))
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["id"] == record["id"]
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"")


def test_a_reader_that_leaves_early_ends_the_command_quietly(tmp_path):
    (tmp_path / "many.jsonl").write_bytes(CLEAN * 20_000)
    with start("segment", "many.jsonl") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (0, b"")


def test_a_reader_that_leaves_early_costs_neither_a_split_nor_a_run(tmp_path):
    (tmp_path / "many.jsonl").write_bytes(CLEAN * 20_000)
    (tmp_path / "rest.jsonl").write_text("an older split")
    with start("sample", "-n", "39000", "--rest", "rest.jsonl", "many.jsonl") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (0, b"")
    assert len(read("rest.jsonl")) == 1000

    with start("train", "--preset", "tiny", "--steps", "1000000", EN2ZH) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait() == 141
        assert process.stderr.read().endswith(b"run the same command again to resume\n")
    assert (tmp_path / "model" / "state" / "training.safetensors").exists()


def test_an_endless_line_is_refused_before_it_ends():
    with start("segment") as process:
        process.stdin.raw.write(b'{"document": "')
        with pytest.raises(BrokenPipeError):
            for _ in range(2 * MAX_RECORD_BYTES // 4096):
                process.stdin.raw.write(b"a" * 4096)
        assert process.wait() == 1 and b"over 16 MiB" in process.stderr.read()


@pytest.mark.parametrize("command", [["segment"], ["import", "--format", "jsonl"]])
def test_every_stream_of_an_xz_file_is_read_or_refused(command, tmp_path):
    first, second = (lzma.compress(jsonl(part)) for part in (RECORDS[:1], RECORDS[1:]))
    (tmp_path / "padded.xz").write_bytes(first + bytes(4) + second + bytes(8))
    assert ncls(*command, "padded.xz") == ncls(*command, stdin=CLEAN)
    (tmp_path / "bad.xz").write_bytes(first + second[:30] + bytes(4) + second[34:])
    assert "bad.xz: cannot be read" in ncls(*command, "bad.xz", status=1).stderr
