"""Arguments and console output that several commands have in common."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console

if TYPE_CHECKING:
    from retigrade.datasets.dataset import DataSet
    from retigrade.models.calibration import TaskName

Data = Annotated[
    Path,
    typer.Argument(help="A table of labels, a folder of class folders, or a public set's folder."),
]
Photographs = Annotated[list[Path], typer.Argument(help="Photographs, or folders of them.")]
Model = Annotated[str, typer.Option(help="A model folder, or 'default' for the shipped model.")]
Policy = Annotated[str, typer.Option(help="The referral policy: ico-high, ico-low or a TOML file.")]
Results = Annotated[Path, typer.Option("--output", "-o", help="The folder for the results.")]

Cores = Annotated[
    int | None, typer.Option(min=1, help="How many cores to use.", show_default="all")
]

Masks = Annotated[
    bool, typer.Option("--masks", help="Of data that has both, take the masks and not the grades.")
]

# Markup is off because file names and ids are printed, and they may hold brackets.
console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)

_SECONDS = {"h": 3600, "m": 60, "s": 1}


@contextmanager
def resumable(work: str) -> Iterator[None]:
    """For a command whose workers run the module `work`."""
    from retigrade.jobs.workers import prepare_workers

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would slow the start
    prepare_workers("retigrade.cli", work)
    try:
        yield
    except KeyboardInterrupt:
        console.print("Stopped. The same command goes on from here.")
        raise


def read_data(data: Path, task: "TaskName | None" = None) -> "DataSet":
    from retigrade.jobs.workers import prepare_workers

    prepare_workers("retigrade.cli", "retigrade.datasets.crop_cache")
    from retigrade.datasets.dataset import load_dataset

    return load_dataset(data, console, task, isolated=True)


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
