"""Transactions and files that survive a kill or a power cut."""

import os
import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, create_engine, delete, event, exists, select
from sqlalchemy.exc import DatabaseError, OperationalError
from sqlalchemy.orm import Session

from retigrade.clinic.errors import StorageError
from retigrade.clinic.store.schema import LooseFile, PhotoRow
from retigrade.errors import RetigradeError

DATABASE_FILE = "clinic.db"

_LOCK_FILE = ".lock"
_BESIDE_A_NEW_STORE = {_LOCK_FILE, "lost+found", ".DS_Store"}
_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON")


class Store:
    """One process holds it at a time, and that process's threads share it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        _claim(self.folder)
        self._holder = FileLock(self.folder / _LOCK_FILE, mode=0o600, thread_local=False)
        try:
            self._holder.acquire(timeout=0)
        except Timeout as error:
            raise RetigradeError(f"another retigrade is serving {folder}") from error
        (self.folder / DATABASE_FILE).touch(0o600)
        address = URL.create("sqlite", database=str(self.folder / DATABASE_FILE))
        self.engine = create_engine(address, hide_parameters=True, max_overflow=-1)
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "begin", _begin)
        self._writer = threading.Lock()
        self._file_locks = [threading.RLock() for _ in range(256)]
        try:
            self._migrate()
        except RetigradeError:
            self.close()
            raise
        self.tidy()

    def close(self) -> None:
        self.engine.dispose()
        self._holder.release()

    def reading(self) -> Session:
        return Session(self.engine)

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """On the disk when the block ends, or not at all."""
        with _storage_errors(), self._writer, Session(self.engine) as session, session.begin():
            yield session

    def photo_folder(self, checksum: str) -> Path:
        return self.folder / "photos" / checksum[:2] / checksum

    def original(self, checksum: str, suffix: str) -> Path:
        return self.photo_folder(checksum) / f"original{suffix}"

    @contextmanager
    def holding(self, checksum: str) -> Iterator[None]:
        """No other thread adds or removes this photograph's files meanwhile."""
        with self._file_locks[int(checksum[:2], 16)], _storage_errors():
            yield

    @contextmanager
    def adding(self, content: bytes, checksum: str, suffix: str) -> Iterator[Path]:
        """The file is safely on the disk, and stays if the block records a photograph for it."""
        with self.holding(checksum):
            with self.writing() as session:
                session.merge(LooseFile(checksum=checksum))
            try:
                path = self.original(checksum, suffix)
                if not path.exists():
                    _write_durably(content, path, self.folder)
                yield path
            finally:
                self._settle(checksum)

    def tidy(self) -> None:
        """Remove the files of deleted photographs, and what SQLite's log remembers of them."""
        with self.reading() as session:
            loose = session.scalars(select(LooseFile.checksum)).all()
        for checksum in loose:
            self._settle(checksum)
        with _storage_errors(), self._writer, closing(self.engine.raw_connection()) as connection:
            connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _settle(self, checksum: str) -> None:
        with self.holding(checksum):
            with self.reading() as session:
                used = session.scalar(select(exists().where(PhotoRow.checksum == checksum)))
            if not used and self.photo_folder(checksum).exists():
                shutil.rmtree(self.photo_folder(checksum))
            # The mark is harmless, and a disk that has just filled must not undo a success.
            with suppress(StorageError), self.writing() as session:
                session.execute(delete(LooseFile).where(LooseFile.checksum == checksum))

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "retigrade.clinic.store:migrations")
        try:
            with self.engine.begin() as connection:
                config.attributes["connection"] = connection
                command.upgrade(config, "head")
        except CommandError as error:
            raise RetigradeError(f"{self.folder} was made by a newer retigrade; upgrade") from error
        except DatabaseError as error:
            raise RetigradeError(
                f"cannot open {self.folder / DATABASE_FILE}: {error.orig}"
            ) from error


def _claim(folder: Path) -> None:
    if folder.is_file():
        raise RetigradeError(f"{folder} is a file; the store needs a folder")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    names = {path.name for path in folder.iterdir()}
    if DATABASE_FILE not in names and names - _BESIDE_A_NEW_STORE:
        raise RetigradeError(f"{folder} holds other files; give the store a folder of its own")
    folder.chmod(0o700)


def _configure(connection: Any, _: object) -> None:
    connection.isolation_level = None  # Python's own handling leaves reads and DDL unprotected
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    connection.exec_driver_sql("BEGIN")


@contextmanager
def _storage_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, OperationalError, sqlite3.OperationalError) as error:
        why = error.strerror if isinstance(error, OSError) else getattr(error, "orig", error)
        raise StorageError(f"the store cannot be written to ({why}); is its disk full?") from error


def _write_durably(content: bytes, path: Path, root: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name("partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
    if os.name == "posix":  # a new name is not durable until its folder is
        for folder in path.relative_to(root).parents:
            handle = os.open(root / folder, os.O_RDONLY)
            try:
                os.fsync(handle)
            finally:
                os.close(handle)
