"""What a request can run into. No message here may reach a log, since some name a patient."""

import logging
import traceback

from retigrade.errors import RetigradeError

log = logging.getLogger("retigrade")


class NotFoundError(RetigradeError):
    pass


class ConflictError(RetigradeError):
    """The request contradicts the file, or the case as it now stands."""


class StorageError(RetigradeError):
    """Nothing was saved."""


def log_failure(doing: str, error: BaseException) -> None:
    """Its kind and its place, without its message."""
    place = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s failed with %s:\n%s", doing, type(error).__name__, place)
