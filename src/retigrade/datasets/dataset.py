"""Load labelled photographs, and account for every one that is left out."""

from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from rich.console import Console

from retigrade.datasets.class_folders import read_class_folders
from retigrade.datasets.crop_cache import CropCache, load_crop
from retigrade.datasets.duplicates import find_duplicates
from retigrade.datasets.example import Example, Split
from retigrade.datasets.label_table import read_label_table
from retigrade.datasets.mask_table import is_mask_table, read_mask_table
from retigrade.datasets.public import read_public_set
from retigrade.datasets.splits import Group, assign_splits, crosses_splits, group_related
from retigrade.errors import RetigradeError
from retigrade.jobs.progress import tallied
from retigrade.jobs.workers import CRASHED, Processes, as_they_finish
from retigrade.models.calibration import TaskName
from retigrade.parallel import map_in_order
from retigrade.photos.identity import identity_from_name
from retigrade.photos.likeness import Signature, signature
from retigrade.tables import NoHeaderError

_SIGNATURE_CROP = 96


@dataclass(frozen=True)
class DataSet:
    form: str
    examples: list[Example]
    """Labelled and readable, each with a split that no patient or duplicate crosses."""
    given_splits: frozenset[Split]
    missing: list[Example]
    """Each has the path of the photograph or mask that is not there."""
    unlabelled: list[Example]
    unreadable: dict[Example, str]
    duplicates: list[Group]
    leaks: list[Group]
    """Patients and duplicates that crossed the given splits."""
    signatures: dict[Path, Signature] = field(repr=False)

    @property
    def task(self) -> TaskName:
        """Masks if they were read. Otherwise grading, unless there is nothing to grade by."""
        if any(example.drawn for example in self.examples):
            return "masks"
        return "grading" if any(e.grade is not None for e in self.examples) else "findings"

    def split(self, name: Split, task: TaskName = "grading") -> list[Example]:
        return [e for e in self.examples if e.split == name and e.teaches(task)]

    def labels(self, *splits: Split) -> list[tuple[object, ...]]:
        """Tells one data set from another, wherever each is kept."""
        return [
            (e.path.name, e.split, e.source, e.grade, e.dme, sorted(e.findings or e.drawn))
            for e in self.examples
            if e.split in splits
        ]


def load_dataset(
    data: Path,
    console: Console | None = None,
    task: TaskName | None = None,
    *,
    isolated: bool = False,
) -> DataSet:
    """Read a table, a public data set as its authors lay it out, or class folders.

    Data that has both grades and masks gives its masks only if the `task` asks for them. If
    `isolated`, new photographs are first decoded in other processes, where a crash does no harm.
    """
    form, listed = _read(data, task)
    tasks: tuple[TaskName, ...] = (
        ("masks",) if any(example.drawn for example in listed) else ("grading", "findings")
    )
    missing, unlabelled, present = [], [], []
    for example in dict.fromkeys(listed):
        if not any(map(example.teaches, tasks)):
            unlabelled.append(example)
        elif absent := [file for file in example.files if not file.is_file()]:
            missing.append(replace(example, path=absent[0]))
        else:
            present.append(_with_named_identity(example))
    if missing and not present:
        raise RetigradeError(
            f"none of the photographs in {data} can be used; there is no file at {missing[0].path} "
            "(paths are relative to the table, with their extension)"
        )
    signatures, unreadable = _look_at(present, console, isolated)
    if not signatures:
        raise RetigradeError(
            f"{data} has no labelled photograph that can be read: give a table with the columns "
            "path and grade, a folder with one folder a grade, or a public data set's folder"
        )
    duplicates = find_duplicates(signatures)
    groups = group_related(list(signatures), duplicates)
    return DataSet(
        form=form,
        examples=assign_splits(groups),
        given_splits=frozenset(example.split for example in signatures if example.split),
        missing=missing,
        unlabelled=unlabelled,
        unreadable=unreadable,
        duplicates=duplicates,
        leaks=[group for group in groups if crosses_splits(group)],
        signatures={example.path: value for example, value in signatures.items()},
    )


def _read(data: Path, task: TaskName | None) -> tuple[str, list[Example]]:
    if not data.exists():
        raise RetigradeError(f"{data} does not exist")
    if not data.is_dir():
        try:
            return _read_table(data, task)
        except NoHeaderError as error:
            raise RetigradeError(f"{error}. For a public data set, give its folder") from error
    if task != "masks" and (labelled := read_public_set(data)):
        return labelled
    if task in (None, "masks") and (outlined := read_public_set(data, masks=True)):
        return outlined
    if task == "masks":
        raise RetigradeError(f"{data} holds no public set of masks; give a table of their paths")
    return "class folders", read_class_folders(data)


def _read_table(table: Path, task: TaskName | None) -> tuple[str, list[Example]]:
    if task == "masks" or (task is None and is_mask_table(table)):
        return "a table of masks", read_mask_table(table)
    return "a label table", read_label_table(table)


def _with_named_identity(example: Example) -> Example:
    named = identity_from_name(example.path.stem)
    eye = next(iter(named.eyes)) if len(named.eyes) == 1 else None
    return replace(example, patient=example.patient or named.patient, eye=example.eye or eye)


def _look_at(
    examples: list[Example], console: Console | None, isolated: bool
) -> tuple[dict[Example, Signature], dict[Example, str]]:
    """Each photograph's signature, or why it has none."""
    cache = CropCache(_SIGNATURE_CROP)
    faults: dict[Path, str] = {}
    if isolated and (new := [e.path for e in examples if not cache.place(e.path).exists()]):
        with closing(Processes(len(new))) as workers:
            stored = as_they_finish(workers, cache.fault_in, new, lambda _: CRASHED)
            faults = dict(tallied(stored, "Reading photographs", len(new), console))

    def look(example: Example) -> Signature | str:
        fault = faults.get(example.path) or cache.fault_in(example.path)
        return fault or signature(load_crop(cache.store(example.path)))

    results = tallied(map_in_order(look, examples), "Comparing photographs", len(examples), console)
    seen = dict(zip(examples, results, strict=True))
    return (
        {example: result for example, result in seen.items() if not isinstance(result, str)},
        {example: result for example, result in seen.items() if isinstance(result, str)},
    )
