import re

import pytest
from conftest import EN2ZH, ROOT, ZH2EN, ncls, read

from ncls_cli.backends.names import STARTER_FOLDER
from ncls_cli.constraints.faults import Standard
from ncls_cli.model.folder import load_config, open_folder
from ncls_cli.model.storage import load_model
from ncls_cli.search.constrained import ConstrainedSearch
from ncls_cli.training.initialization.finetuning import inherit
from ncls_cli.training.plan import Inputs, make_plan
from ncls_cli.training.presets import resolve_settings

BOTH = [record for pair in zip(read(EN2ZH), read(ZH2EN), strict=True) for record in pair]


def test_starters_weights_fit_in_25_mb():
    assert 1e6 < (STARTER_FOLDER / "model.safetensors").stat().st_size <= 25e6


def test_starter_has_the_tasks_that_its_recipe_describes():
    _, settings = resolve_settings(ROOT / "recipes/starter/stage.toml", {}, lambda _: "")
    tasks = make_plan(settings, Inputs()).tasks
    starter = load_model(open_folder(STARTER_FOLDER))
    assert inherit(starter, tasks, settings.dropout, hints=True).config == starter.config


def test_starter_keeps_its_released_tasks_and_reads_256_tokens():
    tasks = load_config(STARTER_FOLDER).tasks
    crossing = [f"{job}-{way}" for job in ("cls", "mt", "titles") for way in ("en2zh", "zh2en")]
    assert tasks.keys() >= {*crossing, "ms-en", "ms-zh"}
    assert min(task.max_source_length for task in tasks.values()) >= 256


def test_starter_writes_a_headline_for_news_in_each_language():
    for record in ncls("decode", stdin=read(ROOT / "examples" / "news.jsonl")).records:
        (scores,) = ncls("score", stdin=[record]).records
        assert scores["rouge1"] > 30, record["output"]


def test_starter_carries_placeholders_names_and_numbers_over():
    texts = ["{2} said that {0} had sold 347 cars.", "{2}表示，{0}卖出了347辆汽车。"]
    records = [{"document": text} for text in texts]
    for output in ncls("translate", "-m", "starter", stdin=records).outputs:
        assert [output.count(part) for part in ("{2}", "{0}", "347")] == [1, 1, 1], output


@pytest.mark.parametrize(
    ("flags", "reference"),
    [("", "target"), ("--task ms", "summary"), ("--task mt --field summary", "target")],
)
def test_starter_reads_its_input_and_picks_the_direction_from_it(flags, reference):
    decoded = ncls("decode", "-m", "starter", *flags.split(), stdin=BOTH).records
    for records in (decoded[::2], decoded[1::2]):
        others = [
            {**record, "output": other["output"]}
            for record, other in zip(records, records[1:] + records[:1], strict=True)
        ]
        own, shifted = (
            ncls("score", "--reference", reference, stdin=each).records[0]
            for each in (records, others)
        )
        assert own["wrong_script"] == own["empty"] == 0
        assert own["rouge1"] > shifted["rouge1"] + 15


def test_starter_reads_its_hints_without_constraints():
    texts = {
        "该公司12月9日获得了3000亿美元。": ["December 9", "$300 billion"],
        "县长曾小明介绍了情况。": ["Zeng Xiaoming"],
        "It paid $14.7 billion on March 14.": ["147亿美元", "3月14日"],
    }
    records = [{"document": text} for text in texts]
    outputs = ncls("translate", "-m", "starter", "--unconstrained", stdin=records).outputs
    for output, facts in zip(outputs, texts.values(), strict=True):
        assert all(fact in output for fact in facts), output


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_starter_does_not_stutter(precision):
    texts = ["The rain began on Friday night.", "开通当天的车票在一小时内就已售完。"]
    records = [{"document": text} for text in texts]
    command = ["translate", "-m", "starter", "--precision", precision, "--nbest", "8"]
    for record in ncls(*command, stdin=records).records:
        assert not re.search(r"雨雨|day.day", str(record["nbest"]))


def test_starter_does_not_ramble_in_search_of_a_place_for_a_figure():
    text = "The 054A frigate has been favored by the navy for many years thanks to its low cost."
    flags = ("translate", "-m", "starter", "--length-penalty", "4")
    (plain,) = ncls(*flags, "--unconstrained", stdin=[{"document": text}]).outputs
    (kept,) = ncls(*flags, stdin=[{"document": text}]).outputs
    assert "054" in kept and len(kept) < 1.5 * len(plain) + 30


def test_a_second_search_has_little_more_room_than_the_first_translation_took(monkeypatch):
    given, run = [], ConstrainedSearch.run

    def noting(search, phrases, limits, count):
        given.extend(limits)
        return run(search, phrases, limits, count)

    monkeypatch.setattr(ConstrainedSearch, "run", noting)
    monkeypatch.setattr(Standard, "faults", lambda *_: ["always"])
    ncls("translate", "-m", "starter", stdin=[{"document": "The navy has 25 new ships this year."}])
    (limit,) = given
    assert 12 < limit < 40  # the first search may write over 70 tokens
