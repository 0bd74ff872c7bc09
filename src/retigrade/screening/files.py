"""The files that a run covers, each under the name that the tables give it."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from retigrade.errors import RetigradeError
from retigrade.photos.discovery import find_photographs

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True, slots=True)
class PhotoFile:
    location: str
    """As text, which takes a third of a `Path`'s memory."""
    name: str
    """Relative to the folder that holds all the given paths, with forward slashes."""

    @property
    def path(self) -> Path:
        return Path(self.location)


def gather_files(paths: Paths) -> list[PhotoFile]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    given = [absolute(path) for path in listed]
    found: dict[str, None] = {}
    for path in given:
        if not os.path.lexists(path):
            raise RetigradeError(f"{path} does not exist")
        found |= dict.fromkeys(map(str, find_photographs(path) if path.is_dir() else [path]))
    if not found:
        raise RetigradeError(
            f"no photograph found in {', '.join(map(str, given)) or 'an empty list'}"
        )
    folders = [path if path.is_dir() else path.parent for path in given]
    one_drive = len({folder.anchor for folder in folders}) == 1
    root = Path(os.path.commonpath(folders)) if one_drive else None
    files = [
        PhotoFile(location, printable(Path(location).relative_to(root) if root else Path(location)))
        for location in found
    ]
    for name, times in Counter(file.name for file in files if "\\" in file.name).most_common(1):
        if times > 1:  # one has bytes that are spelled out as the other's name
            raise RetigradeError(f"two files would be listed as {name}; rename one")
    return files


def absolute(path: str | os.PathLike[str]) -> Path:
    """Links are not resolved, since a link's own name may be what identifies the patient."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def printable(path: Path) -> str:
    """With forward slashes, and with any bytes that are not UTF-8 spelled out."""
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")
