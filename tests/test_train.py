from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from conftest import EN2ZH, ZH2EN, digit_records, ncls, read, write
from safetensors.torch import load_file
from training import DIGITS, MODES, assert_same_weights, mode_flags, train

from ncls_cli.model.folder import load_config
from ncls_cli.training.updates import Updater
from ncls_cli.training.validation import Validator


@pytest.fixture
def valid():
    return write(Path("valid.jsonl"), digit_records(12, seed=2))


@pytest.mark.parametrize("mode", MODES)
def test_each_mode_trains_validates_and_decodes(mode, valid, device):
    result = train(f"{mode_flags(mode)} --valid {valid} --steps 30 --device {device}")
    logged = [record for record in result.records if record["event"] == "train"]
    assert set(logged[0]["tasks"]) == MODES[mode]
    assert logged[-1]["loss"] < logged[0]["loss"] and logged[-1]["tokens_per_second"] > 0
    assert [record["event"] for record in result.records[-2:]] == ["valid", "done"]
    assert set(load_config(Path("model")).network.decoders) == MODES[mode]
    assert "\x1b" not in result.stderr and "\r" not in result.stderr

    # Validation's ROUGE is what a user would get from the same search.
    flags = ("--beam", 1, "--unconstrained", "--precision", "fp32", "--device", device)
    decoded = ncls("decode", *flags, valid)
    reference = "summary" if mode == "ms" else "target"
    (scores,) = ncls("score", "--reference", reference, stdin=decoded.records).records
    assert scores["rouge1"] == result.records[-1]["rouge1"]


def test_the_averaged_checkpoint_is_the_mean_of_the_last_ones(valid):
    train(f"--valid {valid} --steps 12 --valid-every 3 --set average=3 --patience 0")
    last = [load_file(f"model/state/step-{step}.safetensors") for step in (6, 9, 12)]
    mean = {name: sum(weights[name] for weights in last) / 3 for name in last[0]}
    torch.testing.assert_close(load_file("model/checkpoints/averaged.safetensors"), mean)
    assert_same_weights("model/checkpoints/last.safetensors", "model/state/step-12.safetensors")
    scores = [
        ncls("decode", "--checkpoint", name, "--nbest", 1, stdin=DIGITS[:1]).records[0]["nbest"]
        for name in ("last", "averaged")
    ]
    assert scores[0] != scores[1]


def test_early_stopping_keeps_the_best_checkpoint():
    unlearnable = [{**record, "target": record["target"][::-1]} for record in digit_records(20, 2)]
    write(Path("valid.jsonl"), unlearnable)
    flags = "--valid valid.jsonl --valid-metric loss --valid-every 5 --patience 3 --steps 500"
    *records, done = train(flags).records
    checks = [record for record in records if record["event"] == "valid"]
    best = min(checks, key=lambda record: record["loss"])
    assert (done["reason"], done["step"]) == ("patience", best["step"] + 15)
    assert done["loss"] <= best["loss"]
    step = f"model/state/step-{best['step']}.safetensors"
    assert_same_weights("model/checkpoints/best.safetensors", step)
    assert_same_weights(
        f"model/checkpoints/{done['checkpoint']}.safetensors", "model/model.safetensors"
    )


def test_a_time_budget_ends_the_run():
    assert train("--minutes 0.005").records[-1]["reason"] == "minutes"


def test_a_config_mixes_tasks_in_phases_on_one_decoder():
    Path("recipe").mkdir()
    config = """
        preset = "tiny"
        steps = 120
        schedule = "trapezoid"
        batch_tokens = 384
        source_unit = "word"
        target_unit = "word"
        cycle = [["first", "copy"]]
        phases = [{ until = 0.25, cycle = [["copy"]] }]
        [tasks.first]
        data = "digits.jsonl"
        target_field = "first"
        decoder = "one"
        prefix = ["<write>", "<first>"]
        [tasks.copy]
        kind = "ms"
        data = "digits.jsonl"
        decoder = "one"
        prefix = ["<copy>"]
    """
    records = [{**r, "first": r["document"][0]} for r in digit_records(3000, seed=1)]
    write(Path("recipe/digits.jsonl"), records)
    Path("recipe/mix.toml").write_bytes(config.replace("\n", "\r\n").encode("utf-8-sig"))
    logged = ncls("train", "--config", "recipe/mix.toml").records
    assert [set(logged[i]["tasks"]) for i in (2, 3)] == [{"copy"}, {"copy", "first"}]
    assert list(load_config(Path("model")).network.decoders) == ["one"]
    unseen = digit_records(50, seed=2)
    for task, end in (("first", 1), ("copy", None)):
        decoded = ncls("decode", "--task", task, stdin=unseen).records
        assert sum(record["output"] == record["document"][:end] for record in decoded) >= 47


def test_sentence_boundaries_and_case_survive_training():
    records = [{"document": "下雨了。我们走。", "target": ["It rains.", "We go, Ann."]}] * 4
    train("--steps 40", records)
    assert ncls("decode", stdin=records[:1]).outputs == ["It rains.\nWe go, Ann."]
    (task,) = load_config(Path("model")).tasks.values()
    assert (task.source_lang, task.target_lang) == ("zh", "en")


def test_a_given_vocabulary_is_used_and_copied_into_the_folder():
    vocabulary = ncls("vocab", "--unit", "char", "--field", "target", EN2ZH).stdout
    Path("zh.jsonl").write_text(vocabulary)
    train(f"--steps 1 --target-vocab zh.jsonl {EN2ZH}")
    assert Path("model/vocab.target.jsonl").read_text() == vocabulary


def test_mistakes_and_losses_are_reported():
    records = [*read(EN2ZH), *read(ZH2EN)[:2], {"document": "", "target": "空"}]
    write(Path("valid.jsonl"), records[:3])
    flags = f"--steps 1 --valid valid.jsonl --mode cls+mt --mt-data {ZH2EN} --source-unit word"
    warnings = train(f"{flags} --max-source-length 50 --source-vocab-size 50", records).stderr
    for expected in (
        "3 of 3 validation records are also in training",
        "2 of 33 pairs checked look reversed",
        "the translation pairs look reversed",
        "skipped 1 of 33 pairs that have an empty text",
        "pairs that are over a length limit",
        '"document" was truncated to 50 tokens',
        "% unknown tokens",
    ):
        assert expected in warnings


def test_a_missing_field_names_its_flag():
    message = train("--mode cls+ms", [{"document": "a", "target": "b"}], status=1).stderr
    assert 'line 1: no "summary" field' in message and "--summary-field" in message
    assert not Path("model").exists()


def test_tensorboard_gets_the_curves_and_samples_as_text():
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
    from tensorboard.plugin_util import markdown_to_safe_html

    write(Path("valid.jsonl"), [{"document": "*1*\n\n![x](y) <b>2</b>", "target": "一二"}])
    flags = "--valid valid.jsonl --valid-every 2 --tensorboard board"
    records = [*train(f"{flags} --steps 2").records, *train(f"{flags} --steps 4").records]
    events = EventAccumulator("board").Reload()
    for event, tag in (("train", "train/cls/loss"), ("valid", "valid/loss")):
        expected = {r["step"]: r["loss"] for r in records if r["event"] == event}
        assert {s.step: s.value for s in events.Scalars(tag)} == pytest.approx(expected)
    sample = events.Tensors("samples/cls/text_summary")[0].tensor_proto.string_val[0]
    assert "*1* ![x](y) &lt;b&gt;2&lt;/b&gt;" in markdown_to_safe_html(sample)


def test_summaries_far_longer_than_their_documents_look_reversed():
    swapped = "--steps 1 --mode ms --source-field summary --summary-field document"
    assert '"document" is far longer than "summary"' in train(swapped, read(EN2ZH)).stderr


def test_skipped_records_are_counted_on_every_run():
    write(Path("data.jsonl"), [*read(EN2ZH), {"document": 1}])
    for steps in (1, 2):
        warnings = train(f"--steps {steps} --skip-invalid data.jsonl").stderr
        assert warnings.count("invalid records skipped: 1") == 1


def test_ctrl_c_before_the_first_update_leaves_no_folder(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("ncls_cli.training.startup.make_vocabularies", interrupted)
    train(status=130)
    assert not Path("model").exists()


def test_a_timed_run_spends_little_of_its_budget_validating(monkeypatch):
    """On a clock that an update moves by a second, and a validation by six."""
    now, sizes = [0.0], []
    update, validate = Updater.update, Validator.validate

    def slow_update(*arguments):
        now[0] += 1
        return update(*arguments)

    def slow_validation(validator):
        now[0] += 6
        sizes.append((len(validator._datasets[0]), len(validator._pairs["cls"])))
        return validate(validator)

    monkeypatch.setattr("ncls_cli.training.loop.time", SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr(Updater, "update", slow_update)
    monkeypatch.setattr(Validator, "validate", slow_validation)
    write(Path("valid.jsonl"), digit_records(300, seed=2))
    flags = "--valid valid.jsonl --valid-every 5 --patience 0 --set width=8 --max-target-length 8"
    assert train(f"{flags} --minutes 2").records[-1]["step"] > 100
    assert set(sizes) == {(50, 50)}
    train(f"{flags} --minutes 2.5")  # the best so far was measured on those records
    assert set(sizes) == {(50, 50)}
