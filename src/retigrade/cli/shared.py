"""Arguments and console output that several commands have in common."""

import re
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

Data = Annotated[
    Path, typer.Argument(help="A table of labels (CSV or xlsx), or a folder of class folders.")
]
Model = Annotated[str, typer.Option(help="A model folder, or 'default' for the shipped model.")]
Results = Annotated[Path, typer.Option("--output", "-o", help="The folder for the results.")]

# Markup is off because file names and ids are printed, and they may hold brackets.
console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)

_SECONDS = {"h": 3600, "m": 60, "s": 1}


def parse_duration(text: str) -> float:
    """Seconds, from `90s`, `30m` or `1h30m`."""
    part = r"(\d+(?:\.\d+)?) ?([hms]) ?"
    seconds = sum(float(count) * _SECONDS[unit] for count, unit in re.findall(part, text.lower()))
    if not seconds or not re.fullmatch(f"(?:{part})+", text.lower()):
        raise typer.BadParameter(f"{text!r} is not a duration such as 90s, 30m or 1h30m")
    return seconds


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
