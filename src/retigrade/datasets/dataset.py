"""Load labelled photographs, and account for every one that is left out."""

from dataclasses import dataclass, replace
from pathlib import Path

from retigrade.datasets.class_folders import read_class_folders
from retigrade.datasets.example import Example, Split
from retigrade.datasets.label_table import read_label_table
from retigrade.datasets.splits import (
    Group,
    assign_splits,
    crosses_splits,
    find_duplicates,
    group_related,
)
from retigrade.errors import RetigradeError
from retigrade.photos.identity import identity_from_name


@dataclass(frozen=True)
class DataSet:
    examples: list[Example]
    """Labelled and present, each with a split that no patient or duplicate crosses."""
    validation_given: bool
    missing: list[Example]
    unlabelled: list[Example]
    duplicates: list[Group]
    leaks: list[Group]
    """Patients and duplicates that crossed the given splits."""

    def split(self, name: Split) -> list[Example]:
        return [example for example in self.examples if example.split == name]


def load_dataset(data: Path) -> DataSet:
    """Read a label table, or a folder of class folders."""
    if not data.exists():
        raise RetigradeError(f"{data} does not exist")
    listed = read_class_folders(data) if data.is_dir() else read_label_table(data)
    missing, unlabelled, usable = [], [], []
    for example in dict.fromkeys(listed):
        if example.grade is None and example.dme is None:
            unlabelled.append(example)
        elif not example.path.is_file():
            missing.append(example)
        else:
            patient = example.patient or identity_from_name(example.path.stem).patient
            usable.append(replace(example, patient=patient))
    if missing and not usable:
        raise RetigradeError(
            f"none of the photographs in {data} exists; the first should be at {missing[0].path} "
            "(paths are relative to the table, with their extension)"
        )
    if not usable:
        raise RetigradeError(
            f"{data} has no labelled photograph: give a table with the columns 'path' and "
            "'grade', or a folder with one folder a grade"
        )
    duplicates = find_duplicates(usable)
    groups = group_related(usable, duplicates)
    return DataSet(
        examples=assign_splits(groups),
        validation_given=any(example.split == "val" for example in usable),
        missing=missing,
        unlabelled=unlabelled,
        duplicates=duplicates,
        leaks=[group for group in groups if crosses_splits(group)],
    )
