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


def test_starter_fits_in_15_mb():
    assert 1e6 < sum(path.stat().st_size for path in STARTER_FOLDER.iterdir()) <= 15e6


def stage(number):
    _, settings = resolve_settings(ROOT / "recipes" / f"starter-{number}.toml", {}, str)
    return settings, make_plan(settings, Inputs()).tasks


def test_starter_is_the_model_that_its_recipes_describe():
    config = load_config(STARTER_FOLDER)
    vocabularies = load_vocabularies(STARTER_FOLDER, config)
    first = describe_model(*stage(1), vocabularies)
    parent = Model(first, Transformer(first.network), vocabularies)
    settings, tasks = stage(2)
    assert inherit(parent, tasks, settings.dropout).config == config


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
