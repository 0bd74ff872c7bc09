"""A data set given as one folder a grade, perhaps under train, val and test."""

from pathlib import Path

from retigrade.datasets.example import SPLIT_WORDS, Example, parse_grade
from retigrade.errors import RetigradeError
from retigrade.photos.discovery import find_photographs
from retigrade.tables import plain_word


def read_class_folders(root: Path) -> list[Example]:
    return [_example(root, path) for path in find_photographs(root)]


def _example(root: Path, path: Path) -> Example:
    folders = path.relative_to(root).parts[:-1]
    split = SPLIT_WORDS.get(plain_word(folders[0])) if folders else None
    classes = folders[1:] if split else folders
    if not classes:
        return Example(path, grade=None, split=split)
    try:
        return Example(path, parse_grade(classes[0]), split=split)
    except RetigradeError as error:
        raise RetigradeError(f"class folder in {root}: {error}") from error
