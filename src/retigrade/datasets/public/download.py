"""An unpacked data set. Copies nest their folders differently, so files are found by name."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from retigrade.datasets.example import Split
from retigrade.errors import RetigradeError
from retigrade.photos.discovery import find_photographs
from retigrade.tables import NoHeaderError, Row, read_table

_SPLIT_MARKS: dict[Split, str] = {
    "test": r"test|online-challenge",
    "val": r"(?<![a-z])val|evaluation",
    "train": r"train",
}


class Download:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._label_files = sorted(
            path for path in root.rglob("*") if path.suffix in (".csv", ".xlsx", ".txt")
        )

    def files(self, name: str) -> list[Path]:
        """The label files whose whole name fits a regular expression."""
        return [path for path in self._label_files if re.fullmatch(name, path.name, re.I)]

    def rows(self, name: str, *required: str, **headings: str) -> Iterator[Row]:
        """The rows of each such file with these headings; if none is named `required`, all are."""
        columns = {column: (heading,) for column, heading in headings.items()}
        for path in self.files(name):
            with suppress(NoHeaderError):
                yield from read_table(path, columns, required or list(columns))

    def pictures(self, stem: str) -> Iterator[tuple[Path, re.Match[str]]]:
        """The pictures whose name, less its extension, fits a regular expression."""
        for name, paths in self._photographs.items():
            if match := re.fullmatch(stem, name):
                yield from ((path, match) for path in paths)

    def photograph(
        self,
        name: str,
        split: Split | None = None,
        *,
        near: Path | None = None,
        other_than: Collection[Path] = (),
    ) -> Path:
        """The file that a label names. Some sets use a name once in each split, and there a
        photograph is for training unless its folder says otherwise. Where it is in several of a
        set's parts, the one nearest to the label's file counts."""
        named = self._photographs.get(Path(name).stem.casefold(), [])
        matches = [path for path in named if path not in other_than]
        if split:
            matches = [path for path in matches if (self.split_of(path) or "train") == split]
        if near and len(matches) > 1:
            shared = {path: len(set(path.parents) & set(near.parents)) for path in matches}
            matches = [path for path in matches if shared[path] == max(shared.values())]
        if len(matches) > 1:  # the copy of ODIR on Kaggle holds shrunken copies too
            matches = [path for path in matches if "preprocessed" not in path.parent.name]
        if len(matches) > 1:
            raise RetigradeError(f"{name} could be {matches[0]} or {matches[1]}; move one away")
        return matches[0] if matches else self.root / (split or "") / name

    def split_of(self, path: Path) -> Split | None:
        """By the innermost part of the path that names one."""
        for part in reversed(path.relative_to(self.root).parts):
            for split, mark in _SPLIT_MARKS.items():
                if re.search(mark, part, re.I):
                    return split
        return None

    @cached_property
    def _photographs(self) -> dict[str, list[Path]]:
        by_stem = defaultdict(list)
        for path in find_photographs(self.root):
            by_stem[path.stem.casefold()].append(path)
        return by_stem
