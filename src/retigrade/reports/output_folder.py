"""Replace earlier results in a folder, and nothing else that is in it."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from retigrade.errors import RetigradeError

_RECORD_FILE = ".retigrade-written.json"
_STAGING_PREFIX = ".retigrade-unfinished-"
_RECORD = TypeAdapter(dict[str, list[str]])  # checksums by relative name


@contextmanager
def replacing_results(folder: Path, expected: Iterable[str]) -> Iterator[Path]:
    """Give a staging folder, whose files move into `folder` once all are written.

    A file is replaced or removed only while it is exactly as retigrade wrote it. The `expected`
    names are checked before any work is done.
    """
    if folder.exists() and not folder.is_dir():
        raise RetigradeError(f"{folder} is a file; the results need a folder")
    folder.mkdir(parents=True, exist_ok=True)
    earlier = _read_record(folder)
    _refuse_foreign(folder, expected, earlier)
    for abandoned in folder.glob(f"{_STAGING_PREFIX}*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=_STAGING_PREFIX, dir=folder) as staging:
        yield Path(staging)
        _move_in(Path(staging), folder, earlier)


def _move_in(staging: Path, folder: Path, earlier: dict[str, list[str]]) -> None:
    files = (path for path in staging.rglob("*") if path.is_file())
    written = {path.relative_to(staging).as_posix(): [_checksum(path)] for path in files}
    _refuse_foreign(folder, written, earlier)
    # Should the move be cut short, both runs' files are still known to be ours.
    both = {name: earlier.get(name, []) + written.get(name, []) for name in earlier | written}
    _write_record(staging, folder, both)
    for name in earlier.keys() - written.keys():
        if _is_ours(folder, name, earlier):
            (folder / name).unlink()
    for name in written:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / name).replace(folder / name)
    _write_record(staging, folder, written)


def _refuse_foreign(folder: Path, names: Iterable[str], record: dict[str, list[str]]) -> None:
    for name in names:
        if (folder / name).exists() and not _is_ours(folder, name, record):
            why = "has been edited since it was written" if name in record else "is not retigrade's"
            raise RetigradeError(f"{folder / name} {why}; move it, or choose another folder")


def _is_ours(folder: Path, name: str, record: dict[str, list[str]]) -> bool:
    path = folder / name
    inside = path.resolve().is_relative_to(folder.resolve())
    return inside and path.is_file() and _checksum(path) in record.get(name, ())


def _read_record(folder: Path) -> dict[str, list[str]]:
    try:
        return _RECORD.validate_json((folder / _RECORD_FILE).read_bytes())
    except (FileNotFoundError, ValidationError):
        return {}


def _write_record(staging: Path, folder: Path, record: dict[str, list[str]]) -> None:
    (staging / _RECORD_FILE).write_bytes(_RECORD.dump_json(record))
    (staging / _RECORD_FILE).replace(folder / _RECORD_FILE)


def _checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
