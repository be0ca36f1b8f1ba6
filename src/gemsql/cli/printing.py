"""JSON, and commands that a user can paste."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

import click


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def command_line(command: str, *arguments: str | None, **options: str | Path | tuple[str, ...] | None) -> str:
    """Arguments and options that are None are left out."""
    words = [argument for argument in arguments if argument is not None]
    for name, given in options.items():
        for value in given if isinstance(given, tuple) else [given] * (given is not None):
            words += [f"--{name.replace('_', '-')}", str(value)]
    return " ".join(["gemsql", command, *map(_shell_word, words)])


def _shell_word(word: str) -> str:
    """SQL is full of single quotes, so it reads better in double ones, where those are safe."""
    return f'"{word}"' if "'" in word and not re.search(r'["$`\\!]', word) else shlex.quote(word)
