"""Sort more items than memory should hold."""

import pickle
import sqlite3
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, Protocol, TypeVar

from retigrade.errors import RetigradeError

Item = TypeVar("Item")
SortKey = tuple[str | float, ...]


class Sorter(Protocol):
    """`sorted` or `Spool`."""

    def __call__(
        self, items: Iterable[Item], /, *, key: Callable[[Item], SortKey]
    ) -> Sequence[Item]: ...


class Spool(Sequence[Item]):
    """Like `sorted`, but kept in a temporary file that only this process can reach."""

    def __init__(
        self, items: Iterable[Item], *, key: Callable[[Item], SortKey] = lambda _: (0,)
    ) -> None:
        self._file = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._file.close)
        self._count, self._order = 0, ""
        for item in items:
            with _explained():
                self._add(key(item), item)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        """Slow, since it reads from the start."""
        places = range(self._count)[index]
        if isinstance(places, range):
            return [self[place] for place in places]
        return next(islice(self, places, None))

    def __iter__(self) -> Iterator[Item]:
        query = f"SELECT item FROM items ORDER BY {self._order}, rowid"
        with _explained():
            for (stored,) in self._file.execute(query) if self._count else ():
                yield pickle.loads(stored)

    def _add(self, key: SortKey, item: Item) -> None:
        if not self._count:
            self._order = ", ".join(f"key{part}" for part in range(len(key)))
            self._file.execute(f"CREATE TABLE items (item, {self._order})")
            self._file.execute(f"CREATE INDEX ordered ON items ({self._order})")
        self._file.execute(
            f"INSERT INTO items VALUES (?{', ?' * len(key)})", (pickle.dumps(item), *key)
        )
        self._count += 1


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise RetigradeError(f"cannot use the folder for temporary files: {error}") from error
