"""Everything that decides a training run, read from TOML and checked before it starts."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from retigrade.errors import RetigradeError
from retigrade.photos.preprocessing import Preprocessing
from retigrade.settings import Settings, check_settings, load_settings

_BUILT_IN = Path(__file__).parent / "recipes"


class NetworkChoice(BaseModel):
    """The arguments of `create_network`, which checks the options beyond these."""

    model_config = ConfigDict(frozen=True, extra="allow")

    name: str = "refined"
    pretrained: bool = True


class Recipe(Settings):
    network: NetworkChoice = NetworkChoice()
    preprocessing: Preprocessing = Preprocessing()

    epochs: PositiveFloat = 20
    batch_size: int = Field(default=16, ge=2)
    learning_rate: PositiveFloat = 7e-4
    new_learning_rate: PositiveFloat = 2e-4
    """For the parameters outside the backbone."""
    weight_decay: NonNegativeFloat = 0.02
    warm_up: float = Field(default=0.04, ge=0, lt=1)
    gradient_clip: PositiveFloat = 2.0

    balance: float = Field(default=0.5, ge=0, le=1)
    source_weights: dict[str, PositiveFloat] = Field(default_factory=dict)
    class_loss_weight: NonNegativeFloat = 0.5
    score_loss_weight: NonNegativeFloat = 1.0
    dme_loss_weight: NonNegativeFloat = 0.25
    twin_loss_weight: NonNegativeFloat = 0.0
    """For the gap between the results for a picture and for a resaved copy of it."""

    freeze_to_stride: NonNegativeInt = 0
    freeze_wide_depthwise: bool = False
    precision: Literal["auto", "32-true", "bf16-mixed", "16-mixed"] = "auto"

    checks: PositiveInt = 10
    patience: PositiveInt = 5
    seed: int = Field(default=0, ge=0, lt=2**32)

    @property
    def twins(self) -> int:
        """How many pictures of a batch are resaved copies of others in it."""
        return self.batch_size // 4 if self.twin_loss_weight else 0


def load_recipe(name_or_file: str | Path, overrides: Sequence[str] = ()) -> Recipe:
    """Each override is `key=value`; a key in a section may be given with or without it."""
    settings = load_settings(Recipe, name_or_file, _BUILT_IN).model_dump()
    for override in overrides:
        _apply(override, settings)
    return check_settings(Recipe, settings, name_or_file)


def _apply(override: str, settings: dict[str, Any]) -> None:
    key, equals, text = (part.strip() for part in override.partition("="))
    if not equals:
        raise RetigradeError(f"--set takes key=value, not {override!r}")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text  # a string needs no quotes
    sections = {name: part for name, part in settings.items() if isinstance(part, dict)}
    section, _, leaf = key.partition(".")
    if leaf and section in sections:
        sections[section][leaf] = value
    else:
        next((part for part in sections.values() if key in part), settings)[key] = value
