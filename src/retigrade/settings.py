"""Settings that come either built in, by name, or from a user's TOML file."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from retigrade.errors import RetigradeError, describe_invalid


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


Kind = TypeVar("Kind", bound=Settings)


def load_settings(kind: type[Kind], name_or_file: str | Path, built_in_folder: Path) -> Kind:
    built_in = {path.stem: path for path in sorted(built_in_folder.glob("*.toml"))}
    path = built_in.get(str(name_or_file), Path(name_or_file))
    if not path.is_file():
        raise RetigradeError(
            f"no {kind.__name__.lower()} {str(name_or_file)!r}: "
            f"give a TOML file or one of {', '.join(built_in)}"
        )
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise RetigradeError(f"{path} is not valid TOML in UTF-8: {error}") from error
    return check_settings(kind, values, name_or_file)


def check_settings(kind: type[Kind], values: dict[str, Any], origin: str | Path) -> Kind:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problem = describe_invalid(error)
        raise RetigradeError(f"{kind.__name__.lower()} {origin}: {problem}") from error
