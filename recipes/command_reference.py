"""docs/commands.md, from each command's --help: make docs"""

import sys

import click

from ncls_cli.commands import COMMANDS, main

_INTRODUCTION = """\
# Commands

This page is each command's `--help`, and `make docs` writes it. [Records](records.md) says what the
commands have in common.

For completion of commands, flags and choices, put one of these in your shell's start-up file:

```sh
eval "$(_NCLS_COMPLETE=bash_source ncls)"    # bash 4.4 or later
eval "$(_NCLS_COMPLETE=zsh_source ncls)"
_NCLS_COMPLETE=fish_source ncls | source
```
"""


def page() -> str:
    root = click.Context(main, info_name="ncls", terminal_width=100, **main.context_settings)
    sections = [_INTRODUCTION, f"## ncls\n\n```text\n{main.get_help(root)}\n```\n"]
    for name in sorted(COMMANDS):
        command = main.get_command(root, name)
        assert command is not None
        text = command.get_help(click.Context(command, root, name))
        sections.append(f"## {name}\n\n```text\n{text}\n```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    sys.stdout.write(page())
