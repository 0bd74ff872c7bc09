"""Work that follows an acknowledgement. The store lists it, so a restart takes it up again."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from retigrade.clinic.errors import log_failure

Step = Callable[[], float | None]
"""Does some work, and gives the seconds to rest; None to rest until woken."""

_AFTER_FAILURE = 30  # seconds
_TO_FINISH = 5


@contextmanager
def in_background(doing: str, step: Step, wake: threading.Event) -> Iterator[None]:
    stopping = threading.Event()

    def work() -> None:
        while True:
            wake.clear()
            if stopping.is_set():
                return
            try:
                rest = step()
            except Exception as error:
                log_failure(doing, error)
                rest = _AFTER_FAILURE
            wake.wait(rest)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        wake.set()
        thread.join(_TO_FINISH)
