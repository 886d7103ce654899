"""Defaults that must lose, leak or misstate nothing."""

import csv
import errno
import io
import resource
import shutil
import signal
from pathlib import Path

import pytest
import torch
import transformers
from conftest import EN2ZH, ROOT, ncls, read
from loopback import Reply, openai_reply
from training import DIGITS, assert_same_weights, train

from ncls_cli.backends.models import Models
from ncls_cli.backends.routing import find_route
from ncls_cli.backends.settings import Job
from ncls_cli.files import new_folder
from ncls_cli.reporting.spreadsheet import as_cell

OLD = {
    "document": "The ferry is back. Fares stay.",
    "output": "Old words.",
    "warnings": [{"kind": "number", "detail": "old"}],
    "evidence": ["Old."],
    "models": ["old"],
}


@pytest.mark.parametrize(
    "line", ["lexrank --field document", "translate -m cmd:rev", "decode -m starter --check"]
)
def test_a_new_output_keeps_nothing_that_described_the_old_one(line):
    (record,) = ncls(*line.split(), stdin=[OLD]).records
    assert "old" not in str(record.get("warnings")) and not record.keys() & {"evidence", "models"}


def test_what_still_holds_is_kept():
    assert ncls("lexrank", "--to", "other", stdin=[OLD]).records[0].items() >= OLD.items()
    assert ncls("segment", stdin=[OLD]).records[0]["warnings"] == OLD["warnings"]
    lost = [{"kind": "truncated", "detail": "page 2 has no text"}]
    record = OLD | {"warnings": lost + OLD["warnings"]}
    assert ncls("lexrank", "--field", "document", stdin=[record]).records[0]["warnings"] == lost
    own = {key: value for key, value in OLD.items() if key != "output"}
    assert ncls("lexrank", stdin=[own]).records[0].items() >= own.items()


def test_a_cut_source_is_told_in_the_record_for_as_long_as_it_matters():
    long = {"document": " ".join(record["document"] for record in read(EN2ZH) * 3)}
    cut, whole = ncls("decode", "-m", "starter", stdin=[long, {"document": "A ferry."}]).records
    assert any("input was truncated" in each["detail"] for each in cut["warnings"])
    assert "input was truncated" not in str(whole)
    assert "truncated" in ncls("translate", "-m", "cmd:rev", stdin=[cut]).stdout
    assert "warnings" not in ncls("lexrank", "--field", "document", stdin=[cut]).records[0]


def test_one_bad_reply_costs_one_file_which_is_named(service):
    for name in "abc":
        Path(f"{name}.txt").write_text(f"The ferry {name} is back.")
    service.script.extend([Reply(), Reply(body=openai_reply(""))])
    flags = "-m", "openai:m", "--base-url", service.url, "--jobs", 1
    result = ncls("summarize", *flags, "a.txt", "b.txt", "c.txt", status=1)
    assert [r["id"] for r in result.records] == ["a.txt", "c.txt"] and "b.txt" in result.stderr


def test_german_does_not_go_to_a_model_for_english():
    german = {"document": "Die Fähre fährt seit Montag wieder, und die Preise bleiben gleich."}
    assert "opus-mt-de-en" in ncls("translate", stdin=[german], status=1).stderr
    assert "German" in ncls("translate", "-m", "starter", stdin=[german], status=1).stderr


@pytest.mark.parametrize("family", ["t5", "llama", "bart"])
def test_an_output_does_not_depend_on_its_batch(checkpoint, monkeypatch, family):
    monkeypatch.setattr("ncls_cli.model.hardware.has_bf16", lambda _device: True)
    monkeypatch.setattr("ncls_cli.engines.selection.chosen_library", lambda: None)
    assert Models().open(str(checkpoint(family))).arithmetic.startswith("fp32")
    records = [{"document": r["document"][: 30 + 9 * n]} for n, r in enumerate(read(EN2ZH)[:6])]
    flags = "decode", "-m", checkpoint(family), "--max-length", 6, "--batch-size"
    assert ncls(*flags, 1, stdin=records).outputs == ncls(*flags, 6, stdin=records).outputs


@pytest.mark.parametrize("text", ["7", "12,000人参加", "-3.5%", "+7", "“好”", "(a)", "$5", "'tis"])
def test_what_a_spreadsheet_would_not_run_stays_as_it_is(text):
    assert as_cell(text) == text
    record = {"id": text, "document": "The ferry is back."}
    sheet = ncls("summarize", "--translator", "cmd:cat", "--as", "csv", stdin=[record]).stdout
    assert list(csv.reader(io.StringIO(sheet)))[1][0] == text


@pytest.mark.parametrize("text", ["=1+1", "\t=A1", "-1+A1", "+A1", "@SUM(A1)", "＝1", "\x01=1"])
def test_a_formula_is_escaped(text):
    assert as_cell(text).startswith("'")


def cached(model, *flags):
    flags = "-m", model, "--cache", "cache.db", *flags
    return ncls("translate", *flags, stdin=[{"document": "a cat"}]).outputs[0]


def write_program(reply):
    Path("translator").write_text(f"#!/bin/sh\necho ran >> calls\necho {reply}\n")
    Path("translator").chmod(0o755)


@pytest.mark.parametrize("command", ["./translator", "sh translator", "sh translator calls"])
def test_the_cache_does_not_answer_for_an_edited_program(command):
    write_program("甲")
    assert cached(f"cmd:{command}") == cached(f"cmd:{command}") == "甲"
    assert Path("calls").read_text() == "ran\n"
    write_program("乙乙")
    assert cached(f"cmd:{command}") == "乙乙"


def test_an_older_entry_answers_until_its_program_changes():
    shutil.copy(ROOT / "tests" / "formats" / "v1" / "cache.db", ".")
    write_program("甲")
    assert cached("cmd:./translator") == "一只猫"
    write_program("乙乙")
    assert cached("cmd:./translator") == "乙乙"


def test_the_cache_is_keyed_on_the_precision_that_ran(monkeypatch):
    from ncls_cli.backends.seq2seq import EngineGenerator

    ran, generate = [], EngineGenerator.generate

    def noted(self, *arguments):
        ran.append(self.arithmetic)
        return generate(self, *arguments)

    monkeypatch.setattr(EngineGenerator, "generate", noted)
    cached("starter", "--device", "cpu")
    cached("starter", "--precision", "int8")
    monkeypatch.setattr("ncls_cli.engines.selection.chosen_library", lambda: None)
    cached("starter", "--device", "cpu")
    cached("starter", "--device", "cpu", "--precision", "fp32")
    assert len(ran) == len(set(ran)) and ran[-1] == "fp32 on cpu"


def files_in(folder):
    return {path.suffix for path in Path(folder).rglob("*") if path.is_file()} - {""}


def test_a_models_folder_holds_no_data_and_resuming_rebuilds_it():
    train("--steps 4 --out whole --data-cache cache")
    train("--steps 2")
    assert files_in("model") == files_in("whole") == {".json", ".jsonl", ".safetensors"}
    assert ".text" in files_in("cache") and not Path("model/state/data").exists()
    train("--steps 4", DIGITS[::-1], status=1)  # it has read these before it refuses them
    assert not Path("model/state/data").exists()
    shutil.copytree("cache", "model/state/data")  # as an earlier release left it
    train("--steps 4 --data-cache cache")
    assert not Path("model/state/data").exists()
    assert_same_weights("whole/model.safetensors", "model/model.safetensors")


@pytest.mark.parametrize("part", ["weights", "tokenizer"])
def test_a_folder_that_does_not_fit_is_an_os_error_and_leaves_nothing(checkpoint, part):
    kind = transformers.AutoTokenizer if part == "tokenizer" else transformers.AutoModel
    loaded = kind.from_pretrained(checkpoint("bart"))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))
    try:
        with pytest.raises(OSError) as caught, new_folder(Path("out")) as folder:
            loaded.save_pretrained(folder)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert caught.value.errno == errno.EFBIG and not list(Path().iterdir())


TEXT = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "head_dim": 16}
TEXT |= {"num_attention_heads": 2, "num_key_value_heads": 1}
EYES = {"hidden_size": 16, "intermediate_size": 16}


@pytest.mark.parametrize(
    ("kind", "text", "vision"),
    [
        ("gemma3", {}, {"num_hidden_layers": 1, "num_attention_heads": 2}),
        (
            "qwen3_5",
            {"layer_types": ["linear_attention", "full_attention"], "linear_num_value_heads": 16},
            {"depth": 1, "num_heads": 2, "out_hidden_size": 32},
        ),
    ],
)
def test_a_chat_model_that_also_reads_pictures_loads(checkpoint, kind, text, vision):
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint("llama"))
    config = transformers.AutoConfig.for_model(
        kind, text_config=TEXT | text | {"vocab_size": len(tokenizer)}, vision_config=EYES | vision
    )
    torch.manual_seed(0)
    transformers.AutoModelForImageTextToText.from_config(config).save_pretrained("chat")
    tokenizer.save_pretrained("chat")
    result = ncls("decode", "-m", "chat", "--max-length", 2, stdin=[{"document": "A ferry."}])
    assert len(result.records) == 1 and "completion tokens" in result.stderr


def test_a_template_that_always_thinks_is_made_to_stop(checkpoint):
    shutil.copytree(checkpoint("llama"), "chat")
    template = Path("chat/chat_template.jinja")
    template.write_text(template.read_text() + "{{ '<think>\\n' }}")
    generator = Models().open("chat")
    ids = generator.prompt_ids("A ferry.", find_route(generator.capabilities, Job()))
    prompt = transformers.AutoTokenizer.from_pretrained("chat").decode(ids)
    assert prompt.endswith("<think>\n\n</think>\n\n")
