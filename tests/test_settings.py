from dataclasses import fields
from pathlib import Path

import pytest
from conftest import EN2ZH, ROOT, ncls

from ncls_cli.model.folder import load_config
from ncls_cli.training.plan import Inputs, make_plan
from ncls_cli.training.presets import resolve_settings
from ncls_cli.training.settings import Settings, Task

PUBLISHED = {
    "encoder_layers": 6,
    "decoder_layers": 6,
    "width": 512,
    "heads": 8,
    "feed_forward": 2048,
    "initialization": "xavier",
    "optimizer": "adam",
    "adam_beta1": 0.9,
    "adam_beta2": 0.998,
    "adam_epsilon": 1e-9,
    "weight_decay": 0,
    "dropout": 0.1,
    "label_smoothing": 0.1,
    "source_vocab_size": 100_000,
    "max_source_length": 200,
}


@pytest.mark.parametrize(
    ("preset", "units", "lowercase", "size", "batch", "limits"),
    [
        ("paper-en2zh", ("word", "char"), (True, False), 18_000, 2048, [150, 120]),
        ("paper-zh2en", ("subword", "subword"), (False, True), 40_000, 4096, [120, 150]),
    ],
)
def test_the_papers_presets_are_as_published(preset, units, lowercase, size, batch, limits):
    _, settings = resolve_settings(None, {"mode": "cls+ms"}, lambda _: preset)
    assert {key: getattr(settings, key) for key in PUBLISHED} == PUBLISHED
    assert (settings.source_unit, settings.target_unit) == units
    assert (settings.source_lowercase, settings.target_lowercase) == lowercase
    assert (settings.target_vocab_size, settings.batch_tokens) == (size, batch)
    plan = make_plan(settings, Inputs())
    assert [task.max_target_length for task in plan.tasks.values()] == limits
    assert (plan.tasks["cls"].search.beam, plan.tasks["cls"].search.length_penalty) == (4, 0.6)
    assert plan.steps == 1_000_000
    _, alternating = resolve_settings(None, {"mode": "cls+mt"}, lambda _: preset)
    assert make_plan(alternating, Inputs(mt_data=["pairs"])).steps == 2 * 800_000


@pytest.mark.parametrize("preset", ["paper-en2zh", "base"])
def test_the_large_presets_train(preset):
    shrunk = ("--set", "encoder_layers=1", "--set", "decoder_layers=1", "--batch-tokens", 128)
    ncls("train", "--preset", preset, "--steps", 1, *shrunk, EN2ZH)
    assert load_config(Path("model")).network.width == 512


def test_the_default_preset_suits_the_device(device):
    result = ncls("train", "--device", device, "--steps", 1, "--batch-tokens", 128, EN2ZH)
    assert {"cpu": "preset small", "cuda": "preset base"}[device.type] in result.stderr


def test_flags_override_the_config_which_overrides_the_preset(tmp_path):
    config = tmp_path / "c.toml"
    config.write_text('preset = "paper-en2zh"\nseed = 5\nwidth = 64\nsteps = 9\nsearch.beam = 2')
    _, settings = resolve_settings(config, {"seed": 6, "minutes": 3}, lambda _: "small")
    assert (settings.seed, settings.width, settings.heads) == (6, 64, 8)
    assert (settings.search.beam, settings.search.length_penalty) == (2, 0.6)
    assert (settings.steps, settings.steps_per_group, settings.minutes) == (None, None, 3)
    assert (
        resolve_settings(config, {"steps_per_group": 5}, lambda _: "small")[1].steps_per_group == 5
    )


def test_the_runs_fields_are_the_defaults_of_its_tasks():
    tasks = {"a": {}, "b": {"kind": "ms"}, "c": {"target_field": "own"}}
    fields = {"source_field": "body", "target_field": "zh", "summary_field": "en"}
    plan = make_plan(
        resolve_settings(None, {"tasks": tasks, **fields}, lambda _: "tiny")[1], Inputs()
    )
    found = [(task.source_field, task.target_field) for task in plan.tasks.values()]
    assert found == [("body", "zh"), ("body", "en"), ("body", "own")]


def test_a_config_as_people_save_it_reads_as_a_clean_one():
    text = "# 注释\n\nseed = 5\n[search]\nbeam = 2"
    Path("clean.toml").write_text(f"{text}\n", "utf-8")
    Path("saved.toml").write_text(text, "utf-8-sig", newline="\r\n")
    clean, saved = (
        resolve_settings(Path(f"{n}.toml"), {}, lambda _: "tiny") for n in ("clean", "saved")
    )
    assert clean == saved
    for encoding in ("gbk", "utf-16"):
        Path("c.toml").write_text(text, encoding)
        assert "not UTF-8" in ncls("train", "--config", "c.toml", EN2ZH, status=2).stderr


@pytest.mark.parametrize(
    ("config", "flags", "message"),
    [
        ("droput = 0.1", "", 'did you mean "dropout"'),
        ('steps = "many"', "", '"steps" must be a whole number'),
        ("steps = ", "", "not valid TOML"),
        ("preset = 3", "", "no preset"),
        ("tasks = 3", "", "[tasks.NAME]"),
        ("[tasks.a]\nwieght = 1", "", "tasks.a.wieght"),
        ("[tasks.a]", "--mode ms", "not both"),
        ('cycle = [["b"]]\n[tasks.a]', "", 'the cycle names "b"'),
        ('cycle = [["a"]]\n[tasks.a]\n[tasks.b]', "", '"b" is in no cycle'),
        ('[tasks.a]\n[tasks.b]\nkind = "ms"\ndecoder = "a"', "", "different prefixes"),
        ('phases = [{ until = 2, cycle = [["cls"]] }]', "", "greater than the one before"),
        ("", "--mode cls+mt", "needs --mt-data"),
        ("", "--mt-data pairs.jsonl", "only be used with --mode cls+mt"),
        ("", "--mode ms --target-field title", "--summary-field"),
        ("initialization = 'xavier'", "--init starter", "comes from the --init model"),
        ("", "--steps 0", "steps must be above 0"),
        ("", "--minutes nan", '"minutes" must be a number'),
        ("", "--set heads=7", "multiple of heads"),
        ("", "--set dropout", "KEY=VALUE"),
        ("", "--mode cls+ms --share-decoder --target-unit char", "two vocabularies"),
    ],
)
def test_wrong_settings_exit_2_with_the_cause(config, flags, message):
    Path("c.toml").write_text(config)
    result = ncls("train", "--config", "c.toml", *flags.split(), EN2ZH, status=2)
    assert message in result.stderr


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "training.md").read_text()
    names = [field.name for field in (*fields(Settings), *fields(Task))]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_monolingual_records_are_pointed_to_rtt_filter():
    records = [{"document": "The ferry is back in service.", "summary": "Ferry back"}]
    assert "ncls rtt-filter" in ncls("train", "--preset", "tiny", stdin=records, status=1).stderr
