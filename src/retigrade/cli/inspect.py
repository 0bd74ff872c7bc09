from collections import Counter
from typing import TYPE_CHECKING

from rich.table import Table

from retigrade.cli.shared import Data, Masks, console, counted, read_data
from retigrade.grades import GRADE_NAMES

if TYPE_CHECKING:
    from retigrade.datasets.dataset import DataSet

_SHOWN = 5


def inspect(data: Data, masks: Masks = False) -> None:
    """Show what is understood of a data set: counts, splits, missing files and leaks."""

    describe(read_data(data, "masks" if masks else None))


def describe(dataset: "DataSet") -> None:
    examples = dataset.examples
    patients = {example.patient.casefold() for example in examples} - {""}
    unnamed = sum(not example.patient for example in examples)
    console.print(f"Read as {dataset.form}.")
    console.print(
        f"{counted(len(examples), 'labelled photograph')}: "
        f"{counted(len(patients), 'patient')}, and {unnamed:,} with no patient known"
    )
    console.print(_mask_counts(dataset) if dataset.task == "masks" else _counts(dataset))
    if "val" not in dataset.given_splits:
        console.print("No validation split is given, so one training patient in five is held out.")
    if with_dme := Counter(example.dme for example in examples if example.dme is not None):
        console.print(f"Oedema labels: {with_dme[True]:,} with, {with_dme[False]:,} without")
    if findings := Counter(name for example in examples for name in example.findings or ()):
        _list("Kinds of finding", [f"{name}: {count:,}" for name, count in findings.most_common()])
    _list("Unreadable, left out", [f"{e.path}: {why}" for e, why in dataset.unreadable.items()])
    _list("Missing files, left out", [str(example.path) for example in dataset.missing])
    _list("Without a label, left out", [str(example.path) for example in dataset.unlabelled])
    _list(
        "Duplicates and near-duplicates",
        [" = ".join(str(e.path) for e in group) for group in dataset.duplicates],
    )
    _list(
        "Leaks across splits, kept only in the later split",
        [", ".join(f"{e.path.name} ({e.split})" for e in group[:4]) for group in dataset.leaks],
    )


def _counts(dataset: "DataSet") -> Table:
    from retigrade.datasets.example import SPLITS

    has_sources = any(example.source for example in dataset.examples)
    table = Table("split", *(["source"] if has_sources else []), box=None, pad_edge=False)
    headings: dict[int | None, str] = {g: f"{g}\n{name}" for g, name in enumerate(GRADE_NAMES)}
    if any(example.grade is None for example in dataset.examples):
        headings[None] = "no\ngrade"
    for heading in (*headings.values(), "total"):
        table.add_column(heading, justify="right")
    for split in SPLITS:
        counts = Counter((e.source, e.grade) for e in dataset.examples if e.split == split)
        for source in sorted({source for source, _ in counts}):
            row = [counts[source, grade] for grade in headings]
            names = (split, source) if has_sources else (split,)
            table.add_row(*names, *(f"{count:,}" for count in (*row, sum(row))))
    return table


def _mask_counts(dataset: "DataSet") -> Table:
    from retigrade.datasets.example import SPLITS

    counts = Counter(
        (name, example.split)
        for example in dataset.examples
        for name in sorted(example.drawn) or ["healthy, with no mask"]
    )
    table = Table("structure", box=None, pad_edge=False)
    for split in SPLITS:
        table.add_column(split, justify="right")
    for name in dict.fromkeys(name for name, _ in counts):
        table.add_row(name, *(f"{counts[name, split]:,}" for split in SPLITS))
    return table


def _list(title: str, lines: list[str]) -> None:
    console.print(f"{title}: {len(lines):,}")
    for line in lines[:_SHOWN]:
        console.print(f"  {line}")
    if len(lines) > _SHOWN:
        console.print(f"  and {len(lines) - _SHOWN:,} more")
