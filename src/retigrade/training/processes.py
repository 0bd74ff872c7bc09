"""Share one run among processes of this machine, which Lightning's DDP keeps in step.

Lightning's own launcher would start the user's whole program again in each process.
"""

import multiprocessing.connection
import os
import pickle
import signal
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import torch
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy
from torch import distributed

from retigrade.errors import RetigradeError
from retigrade.parallel import usable_cores

Value = TypeVar("Value")

_LOOPBACK = 1  # the index of that network interface


@contextmanager
def helped_by(helpers: int, work: Callable[[], object]) -> Iterator[None]:
    """Each helper does a copy of `work`, while this process does it inside the block."""
    if not helpers:
        yield
        return
    with tempfile.TemporaryDirectory() as folder:
        meeting, spawn = Path(folder, "meeting"), multiprocessing.get_context("spawn")
        copied = pickle.dumps(work)  # multiprocessing's own pickler would share the tensors
        started = [
            spawn.Process(target=_help, args=(copied, meeting, helper + 1, helpers + 1))
            for helper in range(helpers)
        ]
        try:
            for process in started:
                process.start()
            with _joined(meeting, 0, helpers + 1):
                yield
        except RuntimeError as error:
            multiprocessing.connection.wait([process.sentinel for process in started], 2)
            if all(process.is_alive() for process in started):
                raise
            raise RetigradeError(
                "one of the training processes stopped; the same command goes on from the last "
                "checkpoint"
            ) from error
        finally:
            for process in filter(spawn.Process.is_alive, started):
                process.kill()
                process.join()


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def count() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def from_each(value: Value) -> list[Value]:
    """Every process's value, in the order of their ranks."""
    values = [value] * count()
    if len(values) > 1:
        distributed.all_gather_object(values, value)
    return values


def strategy() -> DDPStrategy | str:
    return DDPStrategy(cluster_environment=_AlreadyStarted()) if count() > 1 else "auto"


class _AlreadyStarted(LightningEnvironment):
    @property
    def creates_processes_externally(self) -> bool:
        return True

    def local_rank(self) -> int:
        return rank()


def _help(work: bytes, meeting: Path, own_rank: int, processes: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the first process answers Ctrl-C for all
    try:
        with _joined(meeting, own_rank, processes):
            pickle.loads(work)()
    except RuntimeError as error:
        if "Connection" not in str(error):  # else another has stopped, and has said why
            raise


@contextmanager
def _joined(meeting: Path, own_rank: int, processes: int) -> Iterator[None]:
    """They meet through a file and talk over loopback, so no port is open to the network."""
    for variable in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
        os.environ.setdefault(variable, socket.if_indextoname(_LOOPBACK))
    threads = torch.get_num_threads()
    torch.set_num_threads(max(usable_cores() // processes, 1))
    distributed.init_process_group(
        "nccl" if torch.cuda.is_available() else "gloo",
        meeting.as_uri(),
        rank=own_rank,
        world_size=processes,
    )
    try:
        yield
    finally:
        distributed.destroy_process_group()
        torch.set_num_threads(threads)
