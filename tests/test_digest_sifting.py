"""--merge and --seen. The articles are model-written."""

import os
import random
import sqlite3
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from conftest import NCLS, ROOT, jsonl, ncls, read

from ncls_cli.digest import story_index
from ncls_cli.digest.fingerprint import Fingerprint, take_fingerprint
from ncls_cli.text.chinese import to_script_of

FLOODS = (ROOT / "examples/articles/floods.md").read_text("utf-8").removeprefix("# ")
RAILWAY = (ROOT / "examples/articles/railway.txt").read_text("utf-8")
BRIEF = "红隼科技发布公告称，公司董事会已批准回购股份的方案，所需资金全部来自公司的自有资金。"
COPYING = ("--translator", "cmd:cat")


def records(*texts):
    return [{"id": chr(ord("a") + place), "document": text} for place, text in enumerate(texts)]


def stories(*texts, flags=("--merge",)):
    found = ncls("summarize", *COPYING, *flags, stdin=records(*texts)).records
    return ["".join([each["id"], *each.get("duplicates", [])]) for each in found]


def unseen(*texts, flags=()):
    return stories(*texts, flags=("--seen", "seen.db", *flags))


def made_up(seed, words=120):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices("bcdfgklmnp", k=5)) for _ in range(words)) + "."


def retitled(text, title):
    return title + text[text.index("\n") :]


@pytest.mark.parametrize(
    ("original", "reprint"),
    [
        (FLOODS, FLOODS),
        (FLOODS, FLOODS[: FLOODS.index("The rain began")]),
        (FLOODS, FLOODS.replace("Heavy", "Torrential").replace("shop owner", "shopkeeper")),
        (FLOODS, retitled(FLOODS, "12,000 flee\nMarch 5, 2024\n37 comments") + "© 2024 The Post"),
        (FLOODS, FLOODS.replace("Heavy", "KESTREL BAY, March 5 (Reuters) - Heavy")),
        (RAILWAY, retitled(RAILWAY, "高铁通了\n2024-03-05 08:15 来源：晨报") + "责任编辑：王一"),
        (RAILWAY, RAILWAY.replace("一条连接", "晨报社红隼湾3月5日电（记者王一）一条连接")),
        (RAILWAY, to_script_of("zh-TW", RAILWAY)),
    ],
    ids=range(8),
)
def test_a_reprint_joins_the_fullest_of_its_story(original, reprint):
    more = (
        "\nOfficials will meet again soon." if original is FLOODS else "\n铁路沿线的居民前来观看。"
    )
    assert stories(reprint, made_up(1), original + more) == ["b", "ca"]


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (FLOODS, "12,000", "15,000"),
        (FLOODS, "300 million", "300 billion"),
        (FLOODS, "40 years", "12,000 years"),  # a figure that the story has elsewhere
        (FLOODS, "more than 12,000 people to leave", "a total of 15,000 residents out of"),
        (FLOODS + "Prices changed by 3.5% in a week.", " 3.5", " -3.5"),
        (FLOODS + "Town | Homes\nKestrel Bay | 420", "420", "240"),
        (FLOODS + "Claims close: 5 March 2024", "5 March", "9 March"),
        (retitled(FLOODS, "Flood report of 5 March 2024"), "5 March", "6 March"),
        (RAILWAY, "从5小时缩短到2小时", "从2小时缩短到5小时"),
        (FLOODS + "Claims close on 5 March.", "March", "April"),
        (FLOODS, "dollars", "euros"),
        (RAILWAY, "350公里", "350英里"),
        (FLOODS + "Help was sent by Norway today.", "Norway", "Sweden"),
        (BRIEF, "红隼科技", "北山银行"),
        (RAILWAY, "八个车站", "九个车站"),
        (RAILWAY, "一小时", "三小时"),
    ],
    ids=range(16),
)
def test_reports_that_differ_in_a_figure_or_a_name_stay_apart(text, old, new):
    other = text.replace(old, new)
    assert stories(text, other, text, other) == ["ac", "bd"]


def test_a_chain_of_small_changes_joins_no_different_stories():
    words = made_up(1, 400).split()
    found = stories(*(" ".join(words[start : start + 200]) for start in range(0, 201, 20)))
    assert len(found) > 2 and not any({"a", "f"} <= set(story) for story in found)


def test_a_round_up_does_not_swallow_a_story_that_it_quotes():
    assert stories(f"{made_up(1)}\n{FLOODS}\n{made_up(2)}", FLOODS) == ["a", "b"]


def test_a_brief_may_gain_words_before_its_subject():
    assert stories(BRIEF, f"另悉，{BRIEF}") == ["ba"]


def test_empty_documents_are_not_one_story():
    assert stories("", " ", "...") == ["a", "b", "c"]


def test_a_record_with_no_id_is_named_by_its_place_and_earlier_duplicates_are_kept():
    given = [{"document": FLOODS, "duplicates": ["x"], "n": 10**30}, {"document": FLOODS}]
    (record,) = ncls("summarize", *COPYING, "--merge", stdin=given).records
    assert record["duplicates"] == ["x", "stdin, line 2"] and record["n"] == 10**30


def test_the_sample_of_phrases_estimates_the_share_that_is_copied():
    rng = random.Random(1)
    for seed in range(10):
        words, copied = made_up(seed, 3000).split(), rng.randrange(1500)
        part = words[:copied] + made_up(-seed - 1, 1500 - copied).split()
        whole, part = (take_fingerprint({"t": " ".join(each)}, "t") for each in (words, part))
        assert whole.share_of(part) == pytest.approx(copied / 1500, abs=0.1)


def test_reports_of_one_pattern_find_their_reprints_in_a_bounded_number_of_comparisons(monkeypatch):
    calls, compare = [], Fingerprint.tells_all_of
    monkeypatch.setattr(
        Fingerprint, "tells_all_of", lambda *pair: calls.append(1) or compare(*pair)
    )
    texts = [FLOODS.replace("12,000", str(number)) for number in range(1000, 1100)]
    given = [{"id": n, "document": t} for n, t in enumerate(texts + [t[:-60] for t in texts])]
    found = ncls("summarize", "--target-lang", "en", "--merge", stdin=given).records
    assert [(r["id"], r["duplicates"]) for r in found] == [(n, [n + 100]) for n in range(100)]
    assert len(calls) <= story_index._MOST_COMPARED * len(given)


def test_what_was_delivered_is_left_out_under_any_name():
    assert unseen(FLOODS, FLOODS) == ["a", "b"]
    assert unseen(RAILWAY, FLOODS.replace("\n", "\r\n"), FLOODS + "More rain is due.") == ["a", "c"]
    assert unseen(FLOODS, RAILWAY) == []
    assert b"Kestrel" not in Path("seen.db").read_bytes()


def test_with_merge_a_late_reprint_is_left_out_but_an_update_is_not():
    short = FLOODS[: FLOODS.index("Farmers")]
    assert unseen(short, FLOODS, flags=["--merge"]) == ["ba"]
    assert unseen(short) == []
    late = retitled(FLOODS, "Thousands flee")
    updates = FLOODS.replace("12,000", "15,000"), FLOODS + made_up(1, 25)
    assert unseen(late, *updates, flags=["--merge"]) == ["b", "c"]


@pytest.mark.parametrize("flags", [(), ("--merge",)])
def test_a_story_that_failed_comes_again_with_its_reprints(flags):
    french = "Le gouvernement a annoncé hier une nouvelle réforme des retraites pour les salariés."
    texts = french, RAILWAY, f"{french} Voilà."
    first = ncls("summarize", "--seen", "seen.db", *flags, stdin=records(*texts), status=1)
    assert [record["id"] for record in first.records] == ["b"]
    assert unseen(*texts) == ["a", "c"]


def test_a_run_that_an_error_stops_has_delivered_nothing():
    given = jsonl(records(FLOODS)) + b"{broken\n"
    assert ncls("summarize", *COPYING, "--seen", "seen.db", stdin=given, status=1).records
    assert unseen(FLOODS) == ["a"]


def start(*flags, **streams):
    line = [*NCLS, "summarize", "--target-lang", "en", "--seen", "seen.db", *flags]
    return subprocess.Popen(line, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, **streams)


def test_a_killed_run_has_delivered_nothing_though_it_wrote_a_story():
    with start(stdout=subprocess.PIPE) as run:
        run.stdin.write(jsonl(records(FLOODS)))
        run.stdin.flush()
        assert b"12,000" in run.stdout.readline()
        run.kill()
    assert unseen(FLOODS) == ["a"]


@pytest.mark.parametrize("fault", ["full disk", "closed pipe"])
def test_a_page_that_cannot_be_written_is_not_delivered(fault):
    if fault == "full disk":
        descriptor = os.open("/dev/full", os.O_WRONLY)
    else:
        reading, descriptor = os.pipe()
        os.close(reading)
    with start("--as", "html", stdout=descriptor) as run:
        run.communicate(jsonl(records(FLOODS)))
    os.close(descriptor)
    assert unseen(FLOODS) == ["a"]


def test_a_kill_while_the_file_is_written_leaves_it_as_it_was():
    assert unseen(RAILWAY) == ["a"]
    dies_halfway = """if True:
        import os, sys
        from ncls_cli.commands import main
        from ncls_cli.digest import seen
        def add_then_die(connection, story, add=seen.add_story):
            connection.execute("PRAGMA cache_size = 1")  # so that pages reach the file
            add(connection, story)
            if connection.execute("SELECT count(*) FROM stories").fetchone()[0] > 20:
                os.kill(os.getpid(), 9)
        seen.add_story = add_then_die
        main(["summarize", "--target-lang", "en", "--seen", "seen.db"])
    """
    texts = [made_up(seed) for seed in range(25)]
    done = subprocess.run(
        [NCLS[0], "-c", dies_halfway], input=jsonl(records(*texts)), capture_output=True
    )
    assert done.returncode == -9 and Path("seen.db-journal").exists()
    assert len(unseen(*texts, RAILWAY)) == len(texts)


@pytest.mark.soak
def test_after_a_kill_at_any_moment_the_page_is_whole_or_its_stories_come_again():
    given = jsonl(records(*(made_up(seed) for seed in range(20))))

    def stories_on_page(seconds=None):
        with (
            Path("today.html").open("wb") as page,
            start("--merge", "--as=html", stdout=page) as run,
        ):
            with suppress(subprocess.TimeoutExpired):
                run.communicate(given, seconds)
            run.kill()
        html = Path("today.html").read_text("utf-8")
        return html.count("<article ") if html.endswith("</html>") else None

    began = time.monotonic()
    assert stories_on_page() == 20
    whole_run, rng = time.monotonic() - began, random.Random(1)
    for _ in range(8):
        Path("seen.db").unlink()
        first = stories_on_page(whole_run * rng.random() ** 0.3)  # mostly late, when it writes
        assert (first, stories_on_page()) in ((None, 20), (20, 20), (20, 0))


def test_a_file_that_is_not_ours_is_refused_and_left_alone():
    Path("notes.txt").write_text("Not a database. " * 20)
    ncls("translate", "-m", "cmd:cat", "--cache", "cache.db", stdin=records("A cat."))
    unseen(FLOODS)
    with sqlite3.connect("seen.db") as database:
        database.execute("PRAGMA user_version = 2")
    causes = {"notes.txt": "not a database", "cache.db": "not an ncls seen", "seen.db": "upgrade"}
    for name, cause in causes.items():
        before = Path(name).read_bytes()
        result = ncls("summarize", *COPYING, "--seen", name, stdin=records(FLOODS), status=1)
        assert cause in result.stderr and not result.stdout and Path(name).read_bytes() == before


def test_an_unreadable_file_is_named_and_the_others_are_merged():
    Path("in").mkdir()
    for name, text in {"a.txt": RAILWAY, "b.pdf": "no PDF", "c.txt": RAILWAY}.items():
        Path("in", name).write_text(text, "utf-8")
    flags = "--merge", "--seen", "seen.db", "--failed", "failed.jsonl"
    (record,) = ncls("summarize", "in", *COPYING, *flags, status=1).records
    assert (record["id"], record["duplicates"]) == ("in/a.txt", ["in/c.txt"])
    assert [each["id"] for each in read("failed.jsonl")] == ["in/b.pdf"]


def test_a_long_run_tells_a_log_how_far_it_is(monkeypatch):
    monkeypatch.setattr("ncls_cli.commands._digest._SECONDS_BETWEEN_LINES", 0)
    stderr = ncls("summarize", ROOT / "examples/articles", *COPYING, "--merge").stderr
    assert all(f"{stage}: 2 of 2" in stderr for stage in ("reading", "comparing", "summarizing"))
