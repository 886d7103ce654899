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
from ncls_cli.commands._process import exit_without_collecting
from ncls_cli.errors import BadSetting, NclsError

# The sections of `ncls --help`. With the descriptions here, it imports none of the commands.
GROUPS = {
    "Summarize, translate and check": {
        "summarize": "Summarize files or folders in another language. Start here.",
        "decode": "Run one summarization model on records.",
        "translate": "Translate records with a model or a service.",
        "check": "Flag outputs whose numbers, names or language look wrong.",
        "serve": "Do the same over HTTP, and on a page in the browser.",
    },
    "Prepare data": {
        "import": "Convert spreadsheets, documents and public corpora to records.",
        "sample": "Draw a random sample, or split off a test set.",
        "rtt-filter": "Translate summaries, and keep those that survive a round trip.",
        "split-pairs": "Split long translation pairs into short ones.",
        "stats": "Count the records, words and sentences of a corpus.",
    },
    "Train": {
        "train": "Train a new model, or fine-tune an existing one.",
        "vocab": "Build a vocabulary ahead of training.",
        "rerank": "Choose better outputs from N-best lists, or tune a reranker.",
        "export": "Save a fine-tuned model in Hugging Face transformers format.",
    },
    "Evaluate": {
        "score": "Compute ROUGE, BLEU and other metrics, with significance tests.",
        "compare": "Run several systems on several test sets, and write the tables.",
        "report": "Compare systems on an HTML page, or collect human ratings.",
    },
    "Text tools (no model needed)": {
        "lexrank": "Extract the most important sentences of each text.",
        "segment": "Split texts into sentences, shorter segments or tokens.",
    },
}
COMMANDS = {name: purpose for group in GROUPS.values() for name, purpose in group.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = cmd_name.replace("-", "_")
        if keyword.iskeyword(module):
            module += "_"
        command = import_module(f"{__name__}.{module}").command
        command.short_help = COMMANDS[cmd_name]  # shell completion shows it
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))  # so that the columns of all the sections line up
        for title, group in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), text) for name, text in group.items()])

    def invoke(self, ctx: click.Context) -> Any:
        """Turn each error that a user can fix into one line and an exit status."""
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
        except (MemoryError, RuntimeError) as error:
            if isinstance(error, MemoryError):
                raise click.ClickException("the machine ran out of memory") from None
            if type(error).__name__ != "OutOfMemoryError":  # torch's, which may not be imported
                raise
            advice = "try a smaller model or batch, or --device cpu"
            raise click.ClickException(f"the GPU ran out of memory; {advice}") from None
        except KeyboardInterrupt:
            sys.exit(128 + signal.SIGINT)


def _show_kernels(context: click.Context, _option: click.Parameter, wanted: bool) -> None:
    if not wanted or context.resilient_parsing:
        return
    from ncls_cli.engines.compiled.library import NO_KERNELS, chosen_set

    try:
        name = chosen_set()
    except BadSetting as error:
        raise click.UsageError(str(error)) from None
    if name == NO_KERNELS:
        click.echo(f"{name}: models run on torch, since the compiled kernels are not in use")
    else:
        click.echo(f"{name}: models run in int8 on the compiled kernels")
    context.exit()


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="\b\nExample:\n  ncls summarize examples/news.jsonl",
)
@click.version_option(__version__, prog_name="ncls")
@click.option(
    "--kernels",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_kernels,
    help="Show which instruction set the compiled kernels use, and exit.",
)
def main() -> None:
    """Summarize documents in another language, and train and evaluate models that do.

    Most commands read and write records: one JSON object per line (JSONL). They read the files
    that you name, or else stdin. Run ncls COMMAND --help for a command's options and an example.
    """
    exit_without_collecting()
    log = logging.getLogger("ncls_cli")
    log.handlers = [ConsoleHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False
