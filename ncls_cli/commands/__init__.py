"""The `ncls` command. Each subcommand is one module here, imported only when it is called for."""

import keyword
import logging
import signal
import sys
from importlib import import_module
from typing import Any

import click

from ncls_cli import __version__
from ncls_cli.commands._console import ConsoleHandler, buffer_stdout, discard_stdout
from ncls_cli.errors import BadSetting, NclsError

COMMANDS = (
    "check",
    "decode",
    "export",
    "import",
    "lexrank",
    "report",
    "rerank",
    "rtt-filter",
    "sample",
    "score",
    "segment",
    "split-pairs",
    "stats",
    "summarize",
    "train",
    "translate",
    "vocab",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = cmd_name.replace("-", "_") + "_" * keyword.iskeyword(cmd_name)
        return import_module(f"{__name__}.{module}").command

    def invoke(self, ctx: click.Context) -> Any:
        """Turn each fault that a user can mend into one line and an exit status."""
        try:
            buffer_stdout()
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except BadSetting as error:
            raise click.UsageError(str(error)) from None
        except NclsError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            discard_stdout()  # the reader has all that it wants
            sys.exit(0)
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            try:
                sys.stdout.flush()
            except OSError:
                where = "stdout: "
                discard_stdout()
            raise click.ClickException(f"{where}{error.strerror or error}") from None
        except KeyboardInterrupt:
            sys.exit(128 + signal.SIGINT)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="\b\nExample:\n  ncls summarize examples/news.jsonl",
)
@click.version_option(__version__, prog_name="ncls")
def main() -> None:
    """Cross-lingual summarization, as commands that read and write JSONL."""
    log = logging.getLogger("ncls_cli")
    log.handlers = [ConsoleHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False
