"""Errors whose message is meant for the user, and is shown without a traceback."""

import warnings
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class RetigradeError(Exception):
    """Something in the user's input or set-up stops the job."""


class UnreadableError(RetigradeError):
    """A file gives no picture."""


class NotFundusError(RetigradeError):
    """A file says of itself that it is no colour fundus photograph."""


def silence_decoders() -> None:
    """A damaged file's row says what is wrong with it; the decoders need not say so too."""
    warnings.filterwarnings("ignore", module="PIL|pydicom")


def describe_invalid(error: "ValidationError") -> str:
    """Name each setting that was refused, and why, on one line."""
    problems = []
    for problem in error.errors():
        where = ".".join(str(part) for part in problem["loc"])
        unknown = problem["type"] in ("extra_forbidden", "unexpected_keyword_argument")
        why = "no such setting" if unknown else problem["msg"].removeprefix("Value error, ")
        problems.append(f"{where}: {why}" if where else why)
    return "; ".join(problems)
