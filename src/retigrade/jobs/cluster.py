"""The workers of a Dask cluster."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from functools import partial

from distributed import Client, KilledWorker, get_worker

from retigrade import __version__
from retigrade.errors import RetigradeError
from retigrade.jobs.workers import Item, Result, in_time, use_cores

_PATIENCE = 10  # seconds, for the scheduler to answer
_WAIT_FOR_WORKERS = 120
_RECOUNT_EVERY = 5


@contextmanager
def connected(address: str) -> Iterator["Cluster"]:
    for logger in ("distributed", "distributed.client"):  # each error is raised too
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RetigradeError(f"no Dask scheduler answers at {address}") from error
    try:
        yield Cluster(client)
    except Exception as error:  # a lost scheduler shows as whichever call comes next
        if client.status == "running" and not isinstance(error, CancelledError):
            raise
        raise RetigradeError(
            f"lost the Dask scheduler at {address}; the same command goes on from here"
        ) from error
    finally:
        client.close()


class Cluster:
    crash: type[Exception] = KilledWorker

    def __init__(self, client: Client) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)
        self._count, self._counted_at = 1, -float("inf")
        self.recover()

    @property
    def count(self) -> int:
        """Workers may join and leave during a run."""
        if time.monotonic() > self._counted_at + _RECOUNT_EVERY:
            self._count = max(sum(self._client.nthreads().values()), 1)
            self._counted_at = time.monotonic()
        return self._count

    def submit(self, work: Callable[[Item], Result], item: Item) -> Future[Result]:
        future: Future[Result] = self._executor.submit(partial(_on_worker, __version__, work), item)
        return future

    def recover(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS)
        except TimeoutError as error:
            raise RetigradeError("the Dask cluster has no worker") from error


def _on_worker(version: str, work: Callable[[Item], Result], item: Item) -> Result:
    if version != __version__:
        raise RetigradeError(f"a worker has retigrade {__version__}, but this is {version}")
    use_cores(1)  # Dask gives each of a worker's cores a task
    is_alone = get_worker().state.nthreads == 1  # the watchdog serves one task at a time
    return in_time(work, item) if is_alone else work(item)
