"""What users do with an installed package, run by install.sh in a folder that has only examples/.

The arguments name the extras to try.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import httpx

import ncls_cli

ARTICLE = {"document": "The ferry is back in service."}


def ncls(line):
    done = subprocess.run(["ncls", *line.split()], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def core():
    assert Path(ncls_cli.__file__).is_relative_to(sys.prefix), ncls_cli.__file__
    assert Path(ncls_cli.__file__).with_name("py.typed").exists()
    assert ncls("summarize examples/articles --as html").count("<article") == 2
    done, failed = ncls_cli.Pipeline(translator="starter").summarize([ARTICLE, "absent.txt"])
    assert done["output"] and failed["error"]
    Path("en2zh.jsonl").write_text(ncls("sample -n 2 examples/en2zh.jsonl"), "utf-8")
    example = ncls("compare --example").replace('zh2en = "zh2en.jsonl"', "")
    Path("experiment.toml").write_text(example, "utf-8")
    scores = list(map(json.loads, ncls("compare experiment.toml --out runs").splitlines()))
    assert len(scores) == 3 and all(each["rouge1"] > 10 for each in scores), scores
    assert Path("runs/en2zh/report.html").exists()


def serve():
    with subprocess.Popen(["ncls", "serve", "--port=0"], stderr=subprocess.PIPE, text=True) as run:
        try:
            found = (re.match(r"listening on (\S+)", line) for line in run.stderr)
            url = next(filter(None, found))[1]
            with httpx.Client(base_url=url, timeout=300, trust_env=False) as client:
                reply = client.post("/v1/summarize", json={"records": [ARTICLE]})
                assert reply.json()["records"][0]["output"]
                assert "<form" in client.get("/").text and client.get("/form.js").is_success
                assert "<article" in client.post("/", data={"text": ARTICLE["document"]}).text
        finally:
            run.terminate()
    assert run.returncode == 0


def ocr():
    from PIL import Image, ImageDraw, ImageFont

    picture, font = Image.new("RGB", (600, 120), "white"), ImageFont.load_default(28)
    ImageDraw.Draw(picture).text((40, 40), ARTICLE["document"], "black", font)
    picture.save("scan.png")
    assert "ferry" in ncls("import --format image scan.png")


def parquet():
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([ARTICLE]), "a.parquet")
    assert "ferry" in ncls("import --format parquet a.parquet")


def tensorboard():
    ncls("train --preset tiny --steps 2 --overwrite --tensorboard curves examples/en2zh.jsonl")
    assert list(Path("curves").rglob("events.*"))


if __name__ == "__main__":
    for name in ("core", *sys.argv[1:]):
        globals()[name]()
