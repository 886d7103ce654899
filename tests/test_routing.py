"""One function picks a model's task, so every command does the same with a text."""

import subprocess
import sys
from pathlib import Path

import pytest
from conftest import EN2ZH, ZH2EN, ncls, read, write

from ncls_cli import Translator
from ncls_cli.backends.routing import ANY_TASK, Capability, find_route, why_no_route
from ncls_cli.backends.settings import Job
from ncls_cli.engines.compiled.library import chosen_library
from ncls_cli.text.direction import Direction

GERMAN = "Die Regierung hat am Montag höhere Strompreise für alle Haushalte angekündigt."
BILINGUAL = [
    Capability("cls", ("en",), ("zh",), "headline", usual_target="zh"),
    Capability("ms", ("zh",), ("zh",), "zhaiyao", usual_target="zh"),
    Capability("mt", ("en",), ("zh",), "there", usual_target="zh"),
    Capability("mt", ("zh",), ("en",), "back", usual_target="en"),
]

needs_kernels = pytest.mark.skipif(not chosen_library(), reason="the kernels were not built")


@pytest.mark.parametrize(
    ("task", "direction", "name"),
    [
        (None, Direction(detected="en"), "headline"),
        (None, Direction(detected="zh"), "zhaiyao"),
        ("mt", Direction(detected="en"), "there"),
        ("mt", Direction(detected="zh"), "back"),
        ("mt", Direction("zh-TW"), "back"),
        ("mt", Direction("en", "zh-HK"), "there"),
        ("back", Direction(detected="zh"), "back"),
    ],
)
def test_the_task_follows_the_languages(task, direction, name):
    route = find_route(BILINGUAL, Job(task, direction))
    assert route.capability.name == name and not route.warnings


@pytest.mark.parametrize(
    ("task", "direction", "reason"),
    [
        ("mt", Direction(detected="de"), "the text is in German"),
        ("mt", Direction("de"), "taken to be in German, which m does not read"),
        ("mt", Direction("en", "fr"), "no task from en into fr;"),
        ("title", Direction(), 'no task "title"'),
    ],
)
def test_what_a_model_cannot_do_has_no_route_and_a_reason(task, direction, reason):
    job = Job(task, direction)
    assert find_route(BILINGUAL, job) is None and reason in why_no_route("m", BILINGUAL, job)


def test_a_text_in_the_wrong_one_of_english_and_chinese_is_only_warned_of():
    route = find_route(BILINGUAL, Job("cls", Direction(detected="zh")))
    assert route.capability.name == "headline" and route.warnings[0].kind == "language"


@pytest.mark.parametrize(
    ("task", "language", "target"),
    [("mt", "en", "zh"), ("mt", "zh", "en"), ("mt", "de", "en"), ("ms", "de", "de")],
)
def test_a_model_of_any_language_writes_the_default_one(task, language, target):
    route = find_route(ANY_TASK, Job(task, Direction(detected=language)))
    assert (route.source, route.target) == (language, target)


@pytest.mark.parametrize("command", ["translate", "summarize"])
def test_every_command_asks_for_the_same_translator_of_german(command):
    stderr = ncls(command, stdin=[{"document": GERMAN}], status=1).stderr
    assert "opus-mt-de-en" in stderr and "opus-mt-en-zh" not in stderr


@needs_kernels
def test_an_output_depends_on_neither_its_batch_nor_its_command():
    texts = [record["summary"] for path in (EN2ZH, ZH2EN) for record in read(path)[:3]]
    records, on_cpu = [{"document": text} for text in texts], ("--device", "cpu")
    translate = ("translate", "-m", "starter", *on_cpu)
    together = ncls(*translate, "--nbest", 2, stdin=records).records
    backwards = ncls(*translate, "--nbest", 2, "--batch-size", 1, stdin=records[::-1]).records
    assert together == backwards[::-1]
    expected = ncls(*translate, stdin=records).outputs
    assert ncls("summarize", "--translator", "starter", *on_cpu, stdin=records).outputs == expected
    assert ncls("decode", "--task", "mt", *translate[1:], stdin=records).outputs == expected
    assert Translator("starter", device="cpu").translate(texts) == expected


@needs_kernels
def test_our_models_and_marian_and_bart_run_without_torch(checkpoint):
    marian, bart = checkpoint("marian"), checkpoint("bart")
    lines = [
        *("summarize --translator starter", "translate -m starter", "decode -m starter"),
        *(f"summarize -m {bart} --translator {marian}", f"translate -m {marian}"),
        f"decode -m {bart}",
    ]
    script = (
        "import sys; from ncls_cli.commands import main\n"
        "for line in sys.argv[1:]:\n"
        "    main([*line.split(), '--device', 'cpu', 'in.jsonl'], standalone_mode=False)\n"
        "    assert 'torch' not in sys.modules, line"
    )
    write(Path("in.jsonl"), [{"document": "The model is small."}])
    done = subprocess.run([sys.executable, "-c", script, *lines], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count('"output"') == len(lines)
