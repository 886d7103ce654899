import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from conftest import ROOT, ncls, write

from recipes.segmentation import figure, read_settings, table


def test_the_recipe_runs_the_papers_16_settings():
    for split in ("train", "valid", "test"):
        write(Path(f"{split}.jsonl"), [])
    variables = [f"OUT={Path.cwd()}", "MODEL=starter", f"BIN={Path(sys.executable).parent}"]
    command = ["make", "-n", "-f", "recipes/segmentation.mk", *variables]
    planned = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert planned.count("segment --criterion") == planned.count("rerank --reranker") == 16
    assert "--criterion punct-len --len 30 " in planned


def test_the_table_and_the_figure_hold_what_the_commands_wrote():
    text = "one two three four five six seven eight"
    paths = []
    for name, flags, cost in (("given", [], 4000), ("fixed.3", ["--len", 3], 2500)):
        record = {"document": text, "target": text, "search_cost": cost}
        cut = ncls("segment", "--criterion", name.split(".")[0], *flags, stdin=[record] * 2)
        Path(name).mkdir()
        paths.append(write(Path(name, "out.jsonl"), cut.records))
    write(Path("stats"), ncls("stats", "--field", "output", *paths).records)
    metrics = ("--realign", "--metric", "bleu", "--metric", "nist")
    write(Path("scores"), ncls("score", *metrics, *paths).records)
    settings = list(read_settings("stats", "scores", "scores"))
    last = "| `fixed` | 3 | 6 | 2 | 2.7 | 3 | 100.00 / 3.00 | 100.00 / 3.00 | 5.0 |"
    assert list(table(settings))[-1] == last
    given, fixed = ElementTree.fromstring(figure(settings)).findall(".//{*}circle")
    assert float(given.get("cx")) > float(fixed.get("cx"))
    assert float(given.get("cy")) < float(fixed.get("cy"))
