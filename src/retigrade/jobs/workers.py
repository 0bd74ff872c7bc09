"""Work on files in other processes, so that one which crashes a decoder costs only itself."""

import faulthandler
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from itertools import islice
from typing import Protocol, TypeVar

from retigrade.errors import RetigradeError, silence_decoders
from retigrade.parallel import limit_cores, usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

SECONDS_A_FILE = 60
CRASHED = f"reading it crashed the decoder, ran out of memory, or took over {SECONDS_A_FILE} s"

_BYTES_A_WORKER = 1.5e9  # the mask models' peak, with room to spare
_MOST_WORKERS = 60  # Windows can wait for no more
_SECONDS_TO_FINISH = 3
# The fork server's socket lies in that folder, and a socket's path must be short.
_FORKS = sys.platform == "linux" and len(os.fsencode(tempfile.gettempdir())) < 72


class Workers(Protocol):
    crash: type[Exception]
    """What a result raises if its worker died."""

    @property
    def count(self) -> int: ...

    def submit(self, work: Callable[[Item], Result], item: Item) -> Future[Result]: ...

    def recover(self) -> None:
        """Be ready again after a crash."""


def prepare_workers(*modules: str) -> None:
    """Have these imported for workers to come, on another core, while the caller does its own."""
    if _FORKS:
        from multiprocessing import forkserver

        os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")  # far fewer page faults
        forkserver.set_forkserver_preload(list(modules))
        # It inherits this, and so stays silent if Ctrl-C comes while it imports.
        answer = signal.signal(signal.SIGINT, signal.SIG_IGN)
        forkserver.ensure_running()
        signal.signal(signal.SIGINT, answer)


def as_they_finish(
    workers: Workers,
    work: Callable[[Item], Result],
    items: Iterable[Item],
    if_fatal: Callable[[Item], Result],
) -> Iterator[tuple[Item, Result]]:
    """`if_fatal` answers for an item that kills its worker even when it is alone."""
    waiting, running = iter(items), dict[Future[Result], Item]()
    fatal = workers.crash, MemoryError
    while True:
        for item in islice(waiting, max(3 * workers.count - len(running), 0)):
            running[workers.submit(work, item)] = item
        if not running:
            return
        done = wait(running, return_when=FIRST_COMPLETED).done
        if any(isinstance(future.exception(), fatal) for future in done):
            done = wait(running).done
            workers.recover()
        for future in done:
            item = running.pop(future)
            if isinstance(future.exception(), fatal):
                yield item, alone(workers, work, item, if_fatal)
            else:
                yield item, future.result()


def alone(
    workers: Workers, work: Callable[[Item], Result], item: Item, if_fatal: Callable[[Item], Result]
) -> Result:
    try:
        return workers.submit(work, item).result()
    except (workers.crash, MemoryError):
        workers.recover()
        return if_fatal(item)


class Processes:
    """One for each core. With fewer files than cores, each takes several."""

    crash: type[Exception] = BrokenProcessPool

    def __init__(self, files: int, cores: int | None = None) -> None:
        import psutil

        self._cores = cores or usable_cores()
        affordable = self._cores if cores else psutil.virtual_memory().total / _BYTES_A_WORKER
        self.count = max(min(self._cores, files, int(affordable), _MOST_WORKERS), 1)
        self._not_ours = set(multiprocessing.active_children())
        self._pool = self._new_pool()

    def submit(self, work: Callable[[Item], Result], item: Item) -> Future[Result]:
        try:
            return self._pool.submit(partial(in_time, work), item)
        except BrokenProcessPool as error:  # it broke since the last result came
            lost: Future[Result] = Future()
            lost.set_exception(error)
            return lost

    def recover(self) -> None:
        self.close()
        self._pool = self._new_pool()
        if self._pool.submit(int).exception():
            raise RetigradeError("no worker process can start; is the machine out of memory?")

    def close(self) -> None:
        """A worker that hangs is not waited for."""
        impatience = threading.Timer(_SECONDS_TO_FINISH, self._kill)
        impatience.start()
        self._pool.shutdown(cancel_futures=True)
        impatience.cancel()

    def _kill(self) -> None:
        for worker in set(multiprocessing.active_children()) - self._not_ours:
            worker.kill()

    def _new_pool(self) -> Executor:
        context = multiprocessing.get_context("forkserver" if _FORKS else "spawn")
        return ProcessPoolExecutor(self.count, context, _settle_in, (self._cores // self.count,))


def use_cores(cores: int) -> None:
    """For a process that shares the machine with others like it."""
    import cv2

    limit_cores(cores)
    cv2.setNumThreads(cores)
    silence_decoders()


def _settle_in(cores: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command answers Ctrl-C for all
    threading.Thread(target=_end_with_parent, daemon=True).start()
    use_cores(cores)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def in_time(work: Callable[[Item], Result], item: Item) -> Result:
    """This watchdog ends the process even while a decoder holds the interpreter."""
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        faulthandler.dump_traceback_later(SECONDS_A_FILE, exit=True, file=nowhere)
        try:
            return work(item)
        finally:
            faulthandler.cancel_dump_traceback_later()
