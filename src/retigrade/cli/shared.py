"""Arguments and console output that several commands have in common."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

Data = Annotated[
    Path,
    typer.Argument(help="A table of labels, a folder of class folders, or a public set's folder."),
]
Photographs = Annotated[list[Path], typer.Argument(help="Photographs, or folders of them.")]
Model = Annotated[str, typer.Option(help="A model folder, or 'default' for the shipped model.")]
Policy = Annotated[str, typer.Option(help="The referral policy: ico-high, ico-low or a TOML file.")]
Results = Annotated[Path, typer.Option("--output", "-o", help="The folder for the results.")]

Masks = Annotated[
    bool, typer.Option("--masks", help="Of data that has both, take the masks and not the grades.")
]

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


def duration_option(*names: str, about: str, default: str | bool = False) -> Any:
    return typer.Option(
        *names, parser=parse_duration, metavar="30m", help=about, show_default=default
    )


Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change the recipe.")
]


def interval(estimate: Mapping[str, float | None] | None) -> str:
    if not estimate or estimate["value"] is None:
        return "-"
    return "{value:.3f} ({low:.3f} to {high:.3f})".format_map(estimate)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def by_status(statuses: Counter[str]) -> str:
    return ", ".join(
        f"{count:,} {name.replace('_', ' ')}" for name, count in statuses.most_common()
    )


def listed(options: list[str] | None) -> list[str]:
    """An option's values, whether it was repeated or given with commas."""
    return [name.strip().lower() for option in options or () for name in option.split(",")]
