"""Runs the console blocks of the manual, and writes their real output back: make transcripts

Name pages to do only those. The commands of a page run in order, in a scratch folder that has
examples/. A page that shows one of _PICTURES gets a new one of the HTML file that its commands
wrote, if Chromium is installed.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

BLOCK = re.compile(r"(?<=^```console\n).*?(?=^```)", re.MULTILINE | re.DOTALL)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)", re.MULTILINE)

# Each picture as a page links to it, the file that it shows, and its width and height.
_PICTURES = {"report.png": ("report.html", "1120,1830"), "digest.png": ("today.html", "1090,960")}
_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_OFFLINE_BROWSER = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)


class CommandFailed(Exception):
    pass


def rerun(block: str, folder: Path, prelude: str = "") -> str:
    """The block with the output that its commands give now. `prelude` runs before each of them."""
    if not (folder / "examples").exists():
        (folder / "examples").symlink_to(ROOT / "examples")
    return "".join(
        f"$ {each}\n{_output(prelude + each, folder)}" for each in _COMMAND.findall(block)
    )


def _output(command: str, folder: Path) -> str:
    """Stdout and stderr together, as a terminal 100 columns wide would show them."""
    environment = {
        **os.environ,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "COLUMNS": "100",
        "HF_HUB_OFFLINE": "1",
    }
    environment.pop("NCLS_MODEL", None)
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    if done.returncode:
        raise CommandFailed(f"exit status {done.returncode} from: {command}\n{done.stdout}")
    if re.search(r"^(\$ |```)", done.stdout, re.MULTILINE):
        raise CommandFailed(f"this output would be read back as a command or a fence: {command}")
    return "".join(f"{line.rstrip()}\n" for line in done.stdout.rstrip().splitlines())


def take_picture(html: Path, picture: Path, size: str) -> None:
    browser = next(filter(None, map(shutil.which, _BROWSERS)), None)
    if browser is None:
        print(f"{picture.name} was left as it is, because Chromium is missing", file=sys.stderr)
        return
    flags = [f"--user-data-dir={html.parent / 'browser'}", f"--window-size={size}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium refuses to start as root without it.
    flags += ["--hide-scrollbars", f"--screenshot={picture}", html.as_uri()]
    subprocess.run([browser, *_OFFLINE_BROWSER, *flags], check=True, capture_output=True)


def refresh(page: Path) -> None:
    text = page.read_text("utf-8")
    with TemporaryDirectory() as name:
        folder = Path(name)
        outputs = {block: rerun(block, folder) for block in BLOCK.findall(text)}
        # Read again, so that an edit made during a long run is not lost.
        current = page.read_text("utf-8")
        page.write_text(BLOCK.sub(lambda found: outputs.get(found[0], found[0]), current), "utf-8")
        for picture, (html, size) in _PICTURES.items():
            if f"]({picture})" in text:
                take_picture(folder / html, page.with_name(picture), size)


if __name__ == "__main__":
    for page in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        if BLOCK.search(page.read_text("utf-8")):
            print(page.name, file=sys.stderr)
            try:
                refresh(page)
            except CommandFailed as error:
                sys.exit(f"{page.name}: {error}")
