"""Write down what a release offers: python -P tests/released/record.py > tests/released/NAME.json

Run it with that release on PYTHONPATH, and OMP_NUM_THREADS=1. test_released.py holds every later
version to the result.
"""

import inspect
import json
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import click
from click.testing import CliRunner

import ncls_cli
from ncls_cli.commands import main

HERE = Path(__file__).parent
FP32 = "--device cpu --precision fp32"
TRAIN = f"train --config settings.toml {FP32} --set log_every=1 train.jsonl"
GUESS = "--field guess texts.jsonl"
# They run in a copy of tests/formats/v1. None uses starter, which may learn better.
LINES = [
    f"decode {FP32} --nbest 3 --cost --field document decoded.jsonl",
    f"decode {FP32} --beam 1 --checkpoint last --to guess decoded.jsonl",
    f"translate -m model {FP32} --nbest 2 --cost --field document decoded.jsonl",
    "translate -m cmd:cat --source-lang en texts.jsonl",
    f"{TRAIN} --steps 202",
    f"{TRAIN} --out new --steps 2 --learning-rate 1e-6 --set dropout=0.2 --valid decoded.jsonl",
    "rerank listed.jsonl",
    "rerank --tune --reranker new.safetensors --train train.jsonl listed.jsonl",
    "rerank --oracle --metric bleu listed.jsonl",
    "rtt-filter --keep-all texts.jsonl",
    "rtt-filter --keep-all --field document --forward cmd:cat --backward cmd:cat decoded.jsonl",
    f"score --metric rouge --metric bleu --metric chrf --metric nist {GUESS} texts.jsonl",
    f"score --metric nist --metric bleu --metric rouge --lowercase --lang en {GUESS}",
    f"score --metric bleu --metric rouge --convention paper --lang zh-CN {GUESS}",
    f"score --metric chrf --metric rouge --metric bleu --metric nist --per-record {GUESS}",
    f"score --metric bleu --metric rouge --realign --reference target --reference guess {GUESS}",
    f"score --metric bleu --metric rouge --realign --per-record {GUESS}",
    f"report {GUESS}",
    "lexrank -n 1 texts.jsonl",
    "segment --criterion punct-len --len 6 texts.jsonl",
    "split-pairs --len 4 --source-field summary texts.jsonl",
    "sample -n 2 texts.jsonl",
    "stats texts.jsonl",
    "vocab --unit char --size 30 texts.jsonl",
    "import --format jsonl --map title=summary texts.jsonl",
]


def flags():
    context = click.Context(main)
    return {
        name: {
            flag: {
                "takes_value": not option.is_flag,
                "repeats": option.multiple,
                "choices": list(getattr(option.type, "choices", ())),
            }
            for option in main.get_command(context, name).params
            if isinstance(option, click.Option)
            for flag in option.opts
        }
        for name in main.list_commands(context)
    }


def python_names():
    def described(function):
        parameters = inspect.signature(function).parameters.values()
        return {p.name: f"{p.kind.name} {p.default!r}" for p in parameters}

    found = {}
    for name in ncls_cli.__all__:
        value = getattr(ncls_cli, name)
        found[name] = described(value) if inspect.isfunction(value) else {}
        for method, function in inspect.getmembers(value, inspect.isfunction):
            if inspect.isclass(value) and (method == "__init__" or not method.startswith("_")):
                found[f"{name}.{method}"] = described(function)
    return found


def run(line):
    """In the current folder, which must be empty."""
    shutil.copytree(HERE.parent / "formats" / "v1", ".", dirs_exist_ok=True)
    shutil.copy(HERE / "texts.jsonl", ".")
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return [json.loads(each) for each in result.stdout.split("\n") if each]


if __name__ == "__main__":
    runs = {}
    for line in LINES:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            runs[line] = run(line)
    found = {"flags": flags(), "python": python_names(), "runs": runs}
    rows = (
        f"{json.dumps([part, key, value], ensure_ascii=False)}"
        for part, table in found.items()
        for key, value in table.items()
    )
    sys.stdout.write("[\n" + ",\n".join(rows) + "\n]\n")
