"""Keep each file's result on disk as it comes, so that a run can go on and holds few in memory."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel, ValidationError

from retigrade import __version__
from retigrade.errors import RetigradeError
from retigrade.photos.crop import CROP_VERSION
from retigrade.screening.files import PhotoFile

Result = TypeVar("Result", bound=BaseModel)

_SAMPLED_BYTES = 16_384
_SET_UP = """
    PRAGMA locking_mode = EXCLUSIVE;  -- then the next needs no shared memory, so works on a share
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, result TEXT);
    CREATE TEMP TABLE this_run (name TEXT PRIMARY KEY, key TEXT);
"""


class Journal(Generic[Result]):
    """A result is kept under a key that changes with its file and with all else that decides it."""

    def __init__(self, database: sqlite3.Connection, kind: type[Result], settings: object) -> None:
        self._database, self._kind = database, kind
        self._settings = _digest(__version__, CROP_VERSION, settings)

    def enter(self, file: PhotoFile, *own_settings: object) -> str:
        """Count the file into this run, and give its key."""
        key = _digest(file.name) + _digest(self._settings, own_settings, _state(file.path))
        self._database.execute("REPLACE INTO this_run VALUES (?, ?)", (file.name, key))
        return key

    def add(self, key: str, result: Result) -> None:
        self._database.execute(
            "REPLACE INTO results VALUES (?, ?)", (key, result.model_dump_json())
        )

    def forget(self, file: PhotoFile) -> None:
        """All its results, whatever they were made with."""
        self._database.execute("DELETE FROM results WHERE key GLOB ?", (f"{_digest(file.name)}*",))

    def get(self, name: str) -> Result | None:
        query = "SELECT result FROM this_run JOIN results USING (key) WHERE name = ?"
        row = self._database.execute(query, (name,)).fetchone()
        return self._read(row[0]) if row else None

    def __getitem__(self, name: str) -> Result:
        if (result := self.get(name)) is None:
            raise KeyError(name)
        return result

    def drop_outdated(self) -> Iterator[Result]:
        """Give the results that this run did not use, and then forget them."""
        outdated = "FROM results WHERE key NOT IN (SELECT key FROM this_run)"
        rows = self._database.execute(f"SELECT result {outdated}")
        yield from filter(None, (self._read(stored) for (stored,) in rows))
        self._database.execute(f"DELETE {outdated}")

    def _read(self, stored: str) -> Result | None:
        try:
            return self._kind.model_validate_json(stored)
        except ValidationError:  # damaged, or from another version: the file is done again
            return None


@contextmanager
def open_journal(path: Path, kind: type[Result], settings: object) -> Iterator[Journal[Result]]:
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.executescript(_SET_UP)
            yield Journal(database, kind, settings)
    except sqlite3.OperationalError as error:
        raise RetigradeError(f"cannot write to {path.parent}: {error}") from error
    except sqlite3.DatabaseError as error:
        raise RetigradeError(f"{path} is damaged; choose another folder") from error


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _state(path: Path) -> tuple[object, ...]:
    """With some of its content, since a camera without a clock repeats names, sizes and times."""
    with suppress(OSError):
        if path.is_file():  # reading a pipe would never end
            status = path.stat()
            with path.open("rb", buffering=0) as file:
                file.seek(status.st_size // 2)
                middle = hashlib.sha256(file.read(_SAMPLED_BYTES)).digest()
            return status.st_size, status.st_mtime_ns, status.st_ctime_ns, middle
    return ()
