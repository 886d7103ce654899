"""Named settings, and the layering of preset, config file and flags."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ncls_cli.backends.names import STARTER
from ncls_cli.errors import BadSetting, require
from ncls_cli.schema import from_table
from ncls_cli.training.settings import Settings

Table = dict[str, Any]

# Zhu et al. 2019. Norm placement, warm-up, dropout, smoothing and the length penalty are those of
# the authors' release.
_PAPER: Table = {
    "width": 512,
    "heads": 8,
    "feed_forward": 2048,
    "encoder_layers": 6,
    "decoder_layers": 6,
    "dropout": 0.1,
    "rotary": False,
    "initialization": "xavier",
    "joint_vocab": False,
    "source_vocab_size": 100_000,
    "max_source_length": 200,
    "optimizer": "adam",
    "adam_beta1": 0.9,
    "adam_beta2": 0.998,
    "adam_epsilon": 1e-9,
    "schedule": "noam",
    "warmup_steps": 16_000,
    "learning_rate": (512 * 16_000) ** -0.5,  # the peak of Vaswani et al.'s formula
    "weight_decay": 0.0,
    "clip_norm": 0.0,
    "label_smoothing": 0.1,
    "steps": 1_000_000,
    "steps_per_group": 800_000,
    "valid_every": 10_000,
    "search": {"beam": 4, "length_penalty": 0.6},
}

PRESETS: dict[str, Table] = {
    "paper-en2zh": {
        **_PAPER,
        "source_unit": "word",
        "source_lowercase": True,
        "target_unit": "char",
        "target_vocab_size": 18_000,
        "max_target_length": 150,
        "max_summary_length": 120,
        "batch_tokens": 2048,
    },
    "paper-zh2en": {
        **_PAPER,
        "source_unit": "subword",
        "target_unit": "subword",
        "target_lowercase": True,
        "target_vocab_size": 40_000,
        "max_target_length": 120,
        "max_summary_length": 150,
        "batch_tokens": 4096,
    },
    "base": {},
    "small": {
        "width": 256,
        "heads": 4,
        "feed_forward": 1024,
        "encoder_layers": 3,
        "decoder_layers": 2,
        "dropout": 0.0,
        "source_vocab_size": 8000,
        "target_vocab_size": 8000,
        "max_source_length": 128,
        "max_target_length": 128,
        # With a higher rate or less decay, the embeddings outgrow the layers and learning stalls.
        "learning_rate": 3e-3,
        "embedding_rate_factor": 2.0,
        "weight_decay": 0.2,
        "cooldown": 0.8,
        "adam_beta2": 0.98,
        "warmup_steps": 100,
        "batch_tokens": 3072,
        "steps": 6000,
        "valid_every": 500,
        "valid_size": 500,
        "average": 3,
        "log_every": 50,
    },
    "finetune": {
        "optimizer": "adam",
        "learning_rate": 1e-4,
        "adam_beta2": 0.98,
        "warmup_steps": 100,
        "batch_tokens": 2048,
        "steps": 2000,
        "valid_every": 200,
        "valid_size": 200,
        "average": 3,
        "log_every": 20,
    },
    # For `starter` and its like, which are small enough to read a user's data several times over.
    "adapt": {
        "dropout": 0.2,
        "max_source_length": 256,
        "max_target_length": 128,
        "learning_rate": 7e-4,
        "softmax_samples": 1500,
        "adam_beta2": 0.98,
        "warmup_steps": 20,
        "cooldown": 0.8,
        "batch_tokens": 4096,
        "steps": 600,
        "valid_every": 100,
        "valid_size": 200,
        "average": 3,
        "log_every": 20,
    },
    "tiny": {
        "width": 64,
        "heads": 4,
        "feed_forward": 128,
        "encoder_layers": 2,
        "decoder_layers": 2,
        "dropout": 0.0,
        "source_vocab_size": 2000,
        "target_vocab_size": 2000,
        "max_source_length": 128,
        "max_target_length": 64,
        "learning_rate": 1e-2,
        "adam_beta2": 0.98,
        "schedule": "noam",
        "warmup_steps": 30,
        "batch_tokens": 1024,
        "steps": 300,
        "valid_every": 100,
        "valid_size": 100,
        "average": 2,
        "log_every": 10,
    },
}


_SET_BY_INIT = {
    *("width", "heads", "feed_forward", "encoder_layers", "decoder_layers"),
    *("rotary", "joint_vocab", "initialization", "init_embeddings", "tie_embeddings"),
    *(
        f"{side}_{key}"
        for side in ("source", "target")
        for key in ("vocab", "unit", "vocab_size", "lowercase")
    ),
}
_SET_BY_EMBEDDINGS = {
    "joint_vocab",
    "target_vocab_size",
    *(f"{side}_{key}" for side in ("source", "target") for key in ("vocab", "unit", "lowercase")),
}
# Over any preset. A large vocabulary is what lets a model read words that its data lacks.
_WITH_EMBEDDINGS: Table = {
    "source_vocab_size": 32_000,
    "embedding_rate_factor": 0.5,
    "softmax_samples": 1500,
}


def resolve_settings(
    config: Path | None, flags: Table, default_preset: Callable[[str | None], str]
) -> tuple[str, Settings]:
    """The preset's name and the settings: flags over the config file over the preset.

    `default_preset` is given the model to fine-tune, if there is one.
    """
    layers = [_read_config(config) if config else {}, flags]
    chosen = merge_tables(layers)
    name = chosen.pop("preset", None) or default_preset(chosen.get("init") and str(chosen["init"]))
    if "init" in chosen and (fixed := sorted(chosen.keys() & _SET_BY_INIT)):
        raise BadSetting(f"{fixed[0]} cannot be set, because it comes from the --init model")
    if "init_embeddings" in chosen:
        if fixed := sorted(chosen.keys() & _SET_BY_EMBEDDINGS):
            raise BadSetting(
                f"{fixed[0]} cannot be set with --init-embeddings, whose one vocabulary serves "
                "both sides; --source-vocab-size sets its size"
            )
        chosen = _WITH_EMBEDDINGS | chosen
    require(
        name in list(PRESETS), f'there is no preset "{name}"; the presets are: {", ".join(PRESETS)}'
    )
    # A budget replaces an earlier layer's, so that --minutes is not cut short by a preset's steps.
    for layer in layers:
        if "steps" in layer or "minutes" in layer:
            budget = {key: layer.get(key) for key in ("steps", "steps_per_group", "minutes")}
            chosen.update(budget)
        elif "steps_per_group" in layer:
            chosen["steps_per_group"] = layer["steps_per_group"]
    return name, from_table(Settings, merge_tables([PRESETS[name], chosen]))


def parse_assignment(text: str) -> Table:
    """KEY=VALUE as a line of TOML. A bare word is a string."""
    key, equals, value = text.partition("=")
    if equals:
        for line in (text, f"{key}='{value.strip()}'"):
            try:
                return tomllib.loads(line)
            except tomllib.TOMLDecodeError:
                continue
    raise BadSetting(f'--set takes KEY=VALUE, such as dropout=0.1, not "{text}"')


def merge_tables(tables: list[Table]) -> Table:
    merged: Table = {}
    for table in tables:
        for key, value in table.items():
            nested = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = merge_tables([merged[key], value]) if nested else value
    return merged


def _read_config(path: Path) -> Table:
    """The file's table, with its paths made relative to the file and not to the user."""
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
        for task in table.get("tasks", {}).values():
            for key in ("data", "valid"):
                task[key] = _beside(path, task.get(key, []))
        for key in table.keys() & {"source_vocab", "target_vocab"}:
            table[key] = str(path.parent / table[key])
        for key in table.keys() & {"lexicon", "glossary"}:
            table[key] = _beside(path, table[key])
        for key in ("init", "init_embeddings"):
            if table.get(key, STARTER) != STARTER and (path.parent / table[key]).is_dir():
                table[key] = str(path.parent / table[key])
    except UnicodeDecodeError:
        raise BadSetting(f"{path} is not UTF-8; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise BadSetting(f"{path} is not valid TOML: {error}") from None
    except (AttributeError, TypeError):
        raise BadSetting(
            f"{path}: each task must be a [tasks.NAME] table, and each file name a string"
        ) from None
    return table


def _beside(config: Path, names: str | list[str]) -> list[str]:
    listed = [names] if isinstance(names, str) else names
    return [str(config.parent / name) for name in listed]
