"""The papers here are invented."""

import hashlib
import json
import shutil
from collections import Counter

import pytest
from conftest import read

from recipes.arxiv import read_papers, sentence_case, sentence_pairs, split_of, write_corpus
from recipes.arxiv_cleaning import Unusable, clean_paper
from recipes.baselines import best_constant

ENTRY = {
    "title": "Sorting Socks with Robots",
    "translated_title": "用机器人整理袜子",
    "abstract": "Lost socks are a common problem. We sort them with two robots.",
    "translated_abstract": "袜子丢失是一个常见问题。我们用两个机器人来整理它们。",
}


@pytest.mark.parametrize(
    ("key", "pattern"),
    [
        ("title", "{}. (arXiv:2301.00001v2 [cs.RO] UPDATED)"),
        ("translated_title", "{}。（arXiv:2301.00001v1 [cs.RO]）"),
        ("translated_title", "《{}》"),
        ("translated_title", "“{}” (arXiv:2301.00001v1)"),
        ("abstract", "arXiv:2402.00001v1 Announce Type: replace-cross \nAbstract: {}"),
        ("translated_abstract", "arXiv:2402.00001v1 公告类型：交叉 摘要：{}"),
        ("translated_abstract", "摘要：arXiv:2402.00001v1 通告类型: 新的 摘要: {}"),
        ("translated_abstract", "论文编号：2402.00001v1 公告类型：替换-交叉 {}"),
    ],
)
def test_cleaning_removes_what_the_feed_added(key, pattern):
    assert clean_paper("1", {**ENTRY, key: pattern.format(ENTRY[key])}) == clean_paper("1", ENTRY)


@pytest.mark.parametrize(
    "change",
    [
        {"translated_title": None},
        {"translated_title": ENTRY["title"]},
        {"translated_abstract": ENTRY["abstract"]},
        {"translated_title": ENTRY["translated_abstract"] * 3},
    ],
)
def test_unusable_papers_are_refused(change):
    with pytest.raises(Unusable):
        clean_paper("1", {**ENTRY, **change})


def test_a_cut_sentence_and_its_invented_ending_are_not_paired():
    cut = {
        **ENTRY,
        "abstract": (ENTRY["abstract"] + " And then" + " so" * 400)[:1000],
        "translated_abstract": ENTRY["translated_abstract"] + "然后" * 100 + "。",
    }
    pairs = list(sentence_pairs(clean_paper("1", cut)))
    assert pairs == list(sentence_pairs(clean_paper("1", ENTRY))) and len(pairs) == 2
    uneven = {**ENTRY, "translated_abstract": ENTRY["translated_abstract"].replace("。", "，", 1)}
    assert not list(sentence_pairs(clean_paper("1", uneven)))


def test_sentence_case_keeps_names():
    common = {"a", "for", "fast", "model", "free", "x"}
    title = "Fast BERT: A Model-Free Bayesian Model For X"
    assert sentence_case(title, common) == "Fast BERT: a model-free Bayesian model for X"


def test_a_clone_and_its_archives_give_the_same_leak_free_records(tmp_path):
    folder = tmp_path / "clone" / "papers" / "23" / "01"
    folder.mkdir(parents=True)
    ids = [f"2301.{number:05}" for number in range(200)]
    for number, paper_id in enumerate(ids):
        entry = {key: f"A{number} {text}" for key, text in ENTRY.items()}
        (folder / f"{paper_id}.json").write_text(json.dumps(entry))
    (folder / "2301.99998.json").write_text(json.dumps(entry))
    (folder / "2301.99999.json").write_text("{")
    dropped = Counter()
    papers = read_papers(tmp_path / "clone", dropped)
    assert dropped == {"repeats another paper": 1, "not a JSON object": 1}
    for kind in ("zip", "xztar"):
        archive = shutil.make_archive("archive", kind, tmp_path, "clone")
        assert read_papers(tmp_path / archive, Counter()) == papers

    write_corpus(papers, tmp_path / "out")
    remainders = {i: int(hashlib.sha1(i.encode()).hexdigest(), 16) % 40 for i in ids}
    for direction in ("en2zh", "zh2en"):
        found = {
            p.stem: {r["id"] for r in read(p)} for p in (tmp_path / "out" / direction).iterdir()
        }
        assert found["test"] == {i for i in ids if remainders[i] == 0} != set()
        assert found["valid"] == {i for i in ids if remainders[i] == 1} != set()
        train = {i for i in ids if split_of(i) == "train"}
        assert found["train"] == found["titles"] == found["sentences"] == train
        assert found["cased-titles"] == train
        assert found["test-abstracts"] == found["test"]
        assert found["valid-abstracts"] == found["valid"]
    first = read(tmp_path / "out" / "zh2en" / "test.jsonl")[0]
    assert first["summary"].endswith("袜子") and first["target"].endswith(ENTRY["title"])


def test_the_constant_title_is_the_most_typical():
    assert best_constant(["deep nets", "deep learning", "learning rates"], "en") == "deep learning"
