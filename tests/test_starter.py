import re

import pytest
from conftest import EN2ZH, ROOT, ZH2EN, ncls, read

from ncls_cli.backends.names import STARTER_FOLDER
from ncls_cli.model.folder import load_config, load_vocabularies
from ncls_cli.model.storage import Model
from ncls_cli.model.transformer import Transformer
from ncls_cli.training.initialization.finetuning import inherit
from ncls_cli.training.initialization.scratch import describe_model
from ncls_cli.training.plan import Inputs, make_plan
from ncls_cli.training.presets import resolve_settings

BOTH = [record for pair in zip(read(EN2ZH), read(ZH2EN), strict=True) for record in pair]


def test_starters_weights_fit_in_45_mb():
    assert 1e6 < (STARTER_FOLDER / "model.safetensors").stat().st_size <= 45e6


def stage(name):
    _, settings = resolve_settings(ROOT / "recipes" / "starter" / f"{name}.toml", {}, lambda _: "")
    return settings, make_plan(settings, Inputs()).tasks


def test_starter_is_the_model_that_its_recipes_describe():
    config = load_config(STARTER_FOLDER)
    vocabularies = load_vocabularies(STARTER_FOLDER, config)
    first = describe_model(*stage("1-translation"), vocabularies)
    model = Model(first, Transformer(first.network), vocabularies)
    for settings, tasks in map(stage, ("2-summarization", "3-refinement")):
        model = inherit(model, tasks, settings.dropout)
    assert model.config == config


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


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_starter_does_not_stutter_unless_repeats_are_allowed(precision):
    texts = ["The rain began on Friday night.", "开通当天的车票在一小时内就已售完。"]
    records = [{"document": text} for text in texts]

    def stutters(*flags):
        command = ["translate", "-m", "starter", "--precision", precision, "--nbest", "8", *flags]
        listed = (record["nbest"] for record in ncls(*command, stdin=records).records)
        return [bool(re.search(r"雨雨|day day", str(each))) for each in listed]

    assert stutters() == [False, False]
    assert stutters("--no-repeat-ngram", "0") == [True, True]
