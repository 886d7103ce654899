import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from conftest import ncls, read, real_data, write
from hypothesis import given
from hypothesis import strategies as st
from loopback import Reply, google_reply
from rouge_score.rouge_scorer import RougeScorer
from safetensors.torch import load_file

from ncls_cli.corpus.round_trip import overlap

GOOD = ["prices rose in May", "wages fell again", "banks stayed open"]
TRIP = {
    "id": 7,
    "summary": [*GOOD, "shops shut very early"],
    "target": ["一", "二", "三", "四"],
    "back_translation": [*GOOD, "shops closed soon"],
}
POOR = {"summary": "it rains", "target": "下雨", "back_translation": "the sun shines"}


def rtt(records, *flags, status=0):
    return ncls("rtt-filter", *flags, stdin=records, status=status)


def trip(summary, back):
    target = "译文" if isinstance(summary, str) else ["译文"] * len(summary)
    return {"summary": summary, "target": target, "back_translation": back}


@given(*[st.lists(st.sampled_from("abcd"), min_size=2, max_size=9).map(" ".join)] * 2)
def test_the_scores_are_rouge_scores(original, returned):
    scorer = RougeScorer(["rouge1", "rouge2"], tokenizer=SimpleNamespace(tokenize=str.split))
    expected = [score.fmeasure for score in scorer.score(original, returned).values()]
    assert overlap(original, returned) == pytest.approx(expected)


@pytest.mark.parametrize(("name", "kept"), [("roundtrip-en", 1175), ("roundtrip-zh", 1928)])
def test_the_counts_on_real_round_trips(name, kept):
    parts = ("summary", "target", "back_translation")
    records = [{part: [record[part]] for part in parts} for record in read(real_data(name))]
    assert len(rtt(records).records) == pytest.approx(kept, abs=2)
    assert len(ncls("rtt-filter", real_data(name)).records) == pytest.approx(kept, abs=2)


@pytest.mark.parametrize(
    ("summary", "back", "flags", "kept"),
    [
        ("a b c d e f", "a b x c y d", "", True),  # ROUGE-2 is exactly a fifth
        ("a b", "a b c d e f g h i j", "--t1 0.3", True),
        ("a b c d", "d c b a", "", False),
        ("a b c d", "d c b a", "--t2 0", True),
        ("Prices ROSE, again!", "prices rose again", "--t1 1 --t2 1", True),
        ("prices rising", "price rises", "", False),  # nothing is stemmed
        ("今天下雨", "今天放晴", "--t1 0.5", True),
        ("ＧＰＴ４发布", "gpt4 发布。", "--t1 1", True),
        ("a b c d", "a b x y", "", True),  # 0.5 passes in English
        ("a b c d", "a b x y", "--lang zh", False),
        (["a b", "***"], ["a b", "***"], "", True),
        ("", "", "", False),
        ("a b", "", "", False),
    ],
)
def test_the_rule(summary, back, flags, kept):
    assert len(rtt([trip(summary, back)], *flags.split()).records) == kept


@pytest.mark.parametrize("shape", [list, "\n".join])
def test_a_failed_sentence_leaves_all_three_texts_and_stays_under_rtt(shape):
    record = {key: value if key == "id" else shape(value) for key, value in TRIP.items()}
    (result,) = rtt([record]).records
    assert result["summary"] == result["back_translation"] == shape(GOOD)
    assert (result["id"], result["target"]) == (7, shape(["一", "二", "三"]))
    assert result["rtt"]["kept"] and result["rtt"]["sentences"][3] == {
        "summary": "shops shut very early",
        "target": "四",
        "back_translation": "shops closed soon",
        "rouge1": 0.2857,
        "rouge2": 0.0,
        "passed": False,
    }


@pytest.mark.parametrize(("share", "kept"), [("2/3", 1), ("0.75", 0), ("1", 0), ("0", 1)])
def test_more_than_the_share_must_pass(share, kept):
    assert len(rtt([TRIP], "--min-kept", share).records) == kept
    assert len(rtt([trip("a b", "a b")], "--min-kept", share).records) == 1


@pytest.mark.parametrize("first", ["", "--keep-all", "--t1 0 --t2 0"])
@pytest.mark.parametrize("second", ["", "--t1 0.2 --t2 0", "--min-kept 1", "--keep-all"])
def test_a_second_run_equals_a_first_one(first, second):
    once = rtt([TRIP], *first.split()).records
    assert rtt(once, *second.split()).records == rtt([TRIP], *second.split()).records


def test_empty_summaries_are_counted_apart_from_short_ones():
    empty = [dict.fromkeys(POOR, text) for text in ("", "???")]
    report = rtt([*empty, {**POOR, "back_translation": POOR["summary"]}]).stderr
    assert re.search(r"empty\D+2\D+0\D", report) and re.search(r"1 to 5\D+1\D+1\D", report)


def test_an_edit_between_runs_is_not_undone():
    (edited,) = rtt([TRIP]).records
    edited["target"][0] = "改过"
    assert rtt([edited]).records[0]["target"] == ["改过", "二", "三"]


def test_unequal_sentence_counts_are_compared_whole():
    record = trip("Prices rose. Wages fell.", "Prices rose and wages fell.")
    (result,) = rtt([record]).records
    assert [sentence["rouge1"] for sentence in result.pop("rtt")["sentences"]] == [0.8889]
    assert result == record


def test_the_three_sets_of_the_paper():
    records = [{**each, "id": number} for number, each in enumerate([TRIP, POOR, TRIP] * 4)]
    everything = rtt(records, "--keep-all").records
    assert [{**record, "rtt": 0} for record in everything] == [{**r, "rtt": 0} for r in records]
    filtered = rtt(everything, "--rejected", "rejected.jsonl.gz")
    assert "kept 8 of 12 records (66.7%)" in filtered.stderr
    assert read("rejected.jsonl.gz") == everything[1::3]
    pseudo = ncls("sample", "-n", len(filtered.records), stdin=everything).records
    assert len(pseudo) == 8 and all(record in everything for record in pseudo)


def test_only_the_missing_legs_are_made(service):
    records = [
        {"summary": "It rains. We stay in."},
        {"summary": "sun", "target": "晴 sun"},
        {"summary": "fog", "target": "雾", "back_translation": "fog"},
        {"summary": ["今天下雨"]},
    ]
    flags = ("--forward", "google", "--backward", "google", "--base-url", service.url)
    results = rtt(records, *flags, "--keep-all").records
    assert [record["target"] for record in results] == [
        *("IT RAINS.\nWE STAY IN.", "晴 sun", "雾", ["今天下雨"])
    ]
    assert [(call.body["target"], call.texts) for call in service.calls] == [
        ("zh-CN", ["It rains.", "We stay in."]),
        ("en", ["今天下雨"]),
        ("en", ["晴 sun"]),  # what the mock wrote is in the language that it would go back to
    ]


def test_plain_records_travel_through_opus_mt_by_default(checkpoint, monkeypatch, tmp_path):
    """Random checkpoints stand in the hub's cache, with weights in a .bin file as OPUS-MT's are."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    folders = []
    for pair, languages in (("en-zh", ("eng", "zho")), ("zh-en", ("zho", "eng"))):
        repository, commit = tmp_path / f"models--Helsinki-NLP--opus-mt-{pair}", "a" * 40
        folder = shutil.copytree(checkpoint("marian"), repository / "snapshots" / commit)
        (repository / "refs").mkdir()
        (repository / "refs" / "main").write_text(commit)
        torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
        (folder / "model.safetensors").unlink()
        settings = json.loads((folder / "tokenizer_config.json").read_text())
        settings["source_lang"], settings["target_lang"] = languages
        (folder / "tokenizer_config.json").write_text(json.dumps(settings))
        folders.append(folder)
    records = [{"document": "text", "summary": GOOD}]
    (result,) = rtt(records, "--t1", 0.45, "--t2", 0.2, "--keep-all", "--cache", "db").records
    there = ncls("translate", "-m", folders[0], "--field", "summary", stdin=records)
    back = ncls("translate", "-m", folders[1], "--source-lang", "zh", stdin=there.records)
    assert [result["target"], result["back_translation"]] == there.outputs + back.outputs


def test_a_translation_of_two_sentences_stays_with_its_one(service):
    service.script.append(Reply(body=google_reply("甲。乙。", "丙。")))
    flags = ("--forward", "google", "--backward", "cmd:cat", "--base-url", service.url)
    made = rtt([{"summary": "One thing. Another."}], *flags, "--keep-all").records
    del made[0]["rtt"]
    sentences = rtt(made, "--keep-all").records[0]["rtt"]["sentences"]
    assert [sentence["target"] for sentence in sentences] == ["甲。乙。", "丙。"]


def test_records_finished_before_a_failure_are_written(service):
    service.script.extend([Reply(), Reply(401)])
    flags = ("--forward", "openai:m", "--backward", "cmd:cat", "--base-url", service.url)
    records = [{"summary": "one thing"}, {"summary": "another"}, TRIP]
    translated, stored = rtt(records, *flags, "--jobs", 1, status=1).records
    assert translated["back_translation"] == "ONE THING" and stored["id"] == TRIP["id"]


def test_rejected_records_are_kept_when_a_later_one_is_bad():
    result = rtt([POOR, TRIP, {"summary": 5}], "--rejected", "rejected.jsonl", status=1)
    assert "line 3" in result.stderr and len(result.records) == 1
    assert [record["summary"] for record in read("rejected.jsonl")] == ["it rains"]


def test_rejected_never_replaces_the_input():
    path = write(Path("in.jsonl"), [POOR])
    assert "is an input" in ncls("rtt-filter", path, "--rejected", path, status=2).stderr
    assert "name the same file" in rtt([TRIP], "--cache", path, "--rejected", path, status=2).stderr
    assert "missing" in ncls("rtt-filter", "missing", "--rejected", path, status=1).stderr
    assert read(path) == [POOR]


def test_a_target_that_the_trip_does_not_test_is_warned_of():
    untested = rtt([{"summary": "a b", "back_translation": "a b"}], "--forward", "cmd:rev")
    assert 'but no "target": 1' in untested.stderr
    empty = rtt([{**trip("a b", "a b"), "target": ""}])
    assert "empty target" in empty.stderr and not empty.stdout


@pytest.mark.parametrize("flags", ["--t1 45", "--t2 nan", "--min-kept 3/2", "--min-kept 1/0"])
def test_wrong_flags_exit_2(flags):
    assert flags.split()[0] in rtt([TRIP], *flags.split(), status=2).stderr


@pytest.mark.parametrize("value", [5, {}, {"sentences": [{"summary": 1}]}])
def test_anothers_rtt_field_is_not_overwritten(value):
    assert '"rtt" is not' in rtt([{**TRIP, "rtt": value}], status=1).stderr


@pytest.mark.parametrize(
    ("summary", "target", "is_kept"),
    [
        ("The ferry is back in service today.", "The ferry is back in service 今天。", False),
        ("渡轮今天恢复运营。", "渡轮今天恢复运营 today", False),
        ("The ferry is back in service today.", "渡轮今天恢复运营。", True),
        ("Apple sells the iPhone 15 Pro Max.", "Apple销售iPhone 15 Pro Max。", True),
    ],
)
def test_a_translation_that_is_nearly_a_copy_is_rejected(summary, target, is_kept):
    record = {"document": "text", "summary": summary, "target": target}
    assert bool(rtt([record | {"back_translation": summary}]).records) == is_kept
