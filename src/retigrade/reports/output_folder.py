"""Replace earlier results in a folder, and nothing else that is in it."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from retigrade.errors import RetigradeError

_Checksums = dict[str, list[str]]  # by relative name
_RECORD = TypeAdapter(_Checksums)


def replacing_results(folder: Path, expected: Iterable[str]) -> AbstractContextManager[Path]:
    """Give a staging folder, whose files take the place of the last report's once all are written.

    A file is replaced or removed only while it is exactly as retigrade wrote it. The `expected`
    names are checked before any work is done.
    """
    return _Results(folder, "", keeps_earlier=False).staging(expected)


def adding_results(
    folder: Path, expected: Iterable[str], job: str, *, resumes: bool = False
) -> AbstractContextManager[Path]:
    """The same for a `job` whose files stand alone: it removes none, and no report removes them.

    One that `resumes` finds in the staging folder what an unfinished run left there.
    """
    return _Results(folder, f"-{job}", keeps_earlier=True).staging(expected, resumes)


def files_below(folder: Path) -> Iterator[str]:
    """Relative names. `rglob` would hold a `Path` for each."""
    for parent, _, names in os.walk(folder):
        yield from ((Path(parent) / name).relative_to(folder).as_posix() for name in names)


class _Results:
    def __init__(self, folder: Path, mark: str, *, keeps_earlier: bool) -> None:
        self.folder = folder
        self.keeps_earlier = keeps_earlier
        self.record_file = f".retigrade{mark}-written.json"
        self.lock_file = f".retigrade{mark}.lock"
        self.staging_folder = f".retigrade{mark}-unfinished"

    @contextmanager
    def staging(self, expected: Iterable[str], resumes: bool = False) -> Iterator[Path]:
        folder = self.folder
        if folder.exists() and not folder.is_dir():
            raise RetigradeError(f"{folder} is a file; the results need a folder")
        folder.mkdir(parents=True, exist_ok=True)
        with self._alone():
            names, record = set(expected), self._read_record()
            self._refuse_foreign(sorted(names), record)
            self._refuse_other_command(names, record)
            del names, record  # they grow with the job
            staging = folder / self.staging_folder
            for abandoned in folder.glob(f"{self.staging_folder}*"):
                if not (resumes and abandoned == staging):
                    shutil.rmtree(abandoned, ignore_errors=True)
            staging.mkdir(exist_ok=resumes)
            finished = False
            try:
                yield staging
                self._move_in(staging)
                finished = True
            finally:
                if finished or not resumes:
                    shutil.rmtree(staging, ignore_errors=True)

    def _alone(self) -> AbstractContextManager[object]:
        try:
            return FileLock(self.folder / self.lock_file).acquire(timeout=0)
        except Timeout:
            raise RetigradeError(f"another run is writing to {self.folder}") from None

    def _refuse_other_command(self, expected: set[str], record: _Checksums) -> None:
        """Each command has tables of its own, and would remove another's with its report."""
        for name in record.keys() - expected:
            if name.endswith(".csv") and not self.keeps_earlier and (self.folder / name).exists():
                raise RetigradeError(
                    f"{self.folder} holds another command's results; choose another folder"
                )

    def _move_in(self, staging: Path) -> None:
        folder, earlier = self.folder, self._read_record()
        written = {name: [_checksum(staging / name)] for name in files_below(staging)}
        self._refuse_foreign(written, earlier)
        # Should the move be cut short, both runs' files are still known to be ours.
        both = {name: earlier.get(name, []) + written.get(name, []) for name in earlier | written}
        self._write_record(staging, both)
        kept = earlier if self.keeps_earlier else {}
        for name in earlier.keys() - written.keys() - kept.keys():
            if self._is_ours(name, earlier):
                (folder / name).unlink()
        for name in written:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(folder / name)
        self._write_record(staging, kept | written)

    def _refuse_foreign(self, names: Iterable[str], record: _Checksums) -> None:
        for name in names:
            path = self.folder / name
            if path.exists() and not self._is_ours(name, record):
                why = (
                    "has been edited since it was written"
                    if name in record
                    else "is not retigrade's"
                )
                raise RetigradeError(f"{path} {why}; move it, or choose another folder")

    def _is_ours(self, name: str, record: _Checksums) -> bool:
        path = self.folder / name
        inside = path.resolve().is_relative_to(self.folder.resolve())
        return inside and path.is_file() and _checksum(path) in record.get(name, ())

    def _read_record(self) -> _Checksums:
        try:
            return _RECORD.validate_json((self.folder / self.record_file).read_bytes())
        except (FileNotFoundError, ValidationError):
            return {}

    def _write_record(self, staging: Path, record: _Checksums) -> None:
        (staging / self.record_file).write_bytes(_RECORD.dump_json(record))
        (staging / self.record_file).replace(self.folder / self.record_file)


def _checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
