"""The Optuna study that a search's workers share, and the taking over of interrupted trials."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock
from optuna.exceptions import ExperimentalWarning, StorageInternalError
from optuna.storages import RDBStorage, RetryHeartbeatStaleTrialCallback
from optuna.study import Study
from optuna.trial import FrozenTrial
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from retigrade.errors import RetigradeError

STORE_FILE = "search.db"

_HEARTBEAT = 3  # seconds
_PRESUMED_DEAD = 20  # seconds without one


def folder_lock(folder: Path) -> FileLock:
    return FileLock(folder / ".search.lock")


def open_study(
    folder: Path, address: str | None, identity: Mapping[str, Any], first: Mapping[str, Any]
) -> Study:
    """A new study begins with the values `first`. One with another `identity` is refused."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.filterwarnings("ignore", category=ExperimentalWarning)
    own = URL.create("sqlite", database=str((folder / STORE_FILE).resolve())).render_as_string()
    name = folder.resolve().name if address else "search"
    try:
        with folder_lock(folder):
            storage = RDBStorage(
                address or own,
                heartbeat_interval=_HEARTBEAT,
                grace_period=_PRESUMED_DEAD,
                heartbeat_stale_trial_callback=run_again,
            )
            study = optuna.create_study(storage=storage, study_name=name, load_if_exists=True)
            if not study.user_attrs:
                study.enqueue_trial(dict(first), skip_if_exists=True)
                study.set_user_attr("identity", dict(identity))
    except (ImportError, SQLAlchemyError, StorageInternalError) as error:
        cause = str(error.__cause__ or error).splitlines()[0]
        raise RetigradeError(f"cannot open the search's storage: {cause}") from error
    stored = study.user_attrs.get("identity", {})
    if changed := [key for key, value in identity.items() if stored.get(key) != value]:
        raise RetigradeError(
            f"{folder} belongs to a search with another {' and '.join(changed)}; "
            "repeat that command to go on with it, or choose another folder"
        )
    return study


def run_again(study: Study, interrupted: FrozenTrial) -> None:
    RetryHeartbeatStaleTrialCallback()(study, interrupted)
