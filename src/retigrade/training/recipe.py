"""Everything that decides a training run, read from TOML and checked before it starts."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import tomli_w
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from retigrade.errors import RetigradeError
from retigrade.grades import GRADE_COUNT
from retigrade.models.calibration import TaskName
from retigrade.networks import control_options, full_options
from retigrade.photos.preprocessing import Preprocessing
from retigrade.settings import Settings, check_settings, load_settings
from retigrade.training.augmentation import Augmentation
from retigrade.training.search_space import DEFAULT_SEARCH, Searched

_BUILT_IN = Path(__file__).parent / "recipes"


class NetworkChoice(BaseModel):
    """The arguments of `create_network`, which checks the options beyond these."""

    model_config = ConfigDict(frozen=True, extra="allow")

    name: str = "refined"
    pretrained: bool = True


class PatchSettings(Settings):
    """How the mask task cuts up its photographs."""

    structures: tuple[str, ...] = ()
    """By default, all that the data has."""
    side: int = Field(default=256, ge=32)
    focus: float = Field(default=0.6, ge=0, le=1)
    """The share of patches that are placed over a structure."""
    zoom: tuple[PositiveFloat, PositiveFloat] = (0.8, 1.25)
    degrees: float = Field(default=180, ge=0, le=180)
    shrink: float = Field(default=2.5, ge=1, le=8)
    """Some patches lose detail as if the photograph were up to this many times smaller."""
    dust: float = Field(default=0, ge=0, le=1)
    """The share of patches that get specks of dust."""
    healthy_share: float = Field(default=0.25, ge=0, lt=1)
    healthy_photographs: NonNegativeInt = 400
    """The most that are trained on. Validation takes a quarter as many."""


class SyntheticSettings(Settings):
    """The shares of a grader's training pictures that give way to made-up lessons."""

    pasted: float = Field(default=0.4, ge=0, lt=1)
    """Of healthy eyes, when there are lesions to paste."""
    spoiled: float = Field(default=0, ge=0, le=0.3)
    impostors: float = Field(default=0, ge=0, le=0.3)
    distorted: float = Field(default=0, ge=0, le=0.3)
    dust: float = Field(default=0, ge=0, le=1)


class Recipe(Settings):
    task: TaskName | None = None
    """By default, whichever the data is labelled for."""
    network: NetworkChoice = NetworkChoice()
    preprocessing: Preprocessing = Preprocessing()
    patches: PatchSettings = PatchSettings()
    synthetic: SyntheticSettings = SyntheticSettings()

    epochs: PositiveFloat = 20
    steps: PositiveInt | None = None
    """Overrides `epochs`."""
    augmentation: Augmentation = "camera"
    batch_size: int = Field(default=16, ge=2)
    processes: int = Field(default=1, ge=1, le=64)
    """Each takes a batch of its own in every step."""
    optimiser: Literal["adamw", "sgd"] = "adamw"
    momentum: float = Field(default=0.9, ge=0, lt=1)
    """For SGD."""
    rate_schedule: Literal["cosine", "constant"] = "cosine"
    learning_rate: PositiveFloat = 7e-4
    new_learning_rate: PositiveFloat = 2e-4
    """For the parameters that are not the backbone's own."""
    weight_decay: NonNegativeFloat = 0.02
    warm_up: float = Field(default=0.04, ge=0, lt=1)
    gradient_clip: NonNegativeFloat = 2.0
    """0 for none."""

    pretraining_epochs: NonNegativeFloat = 20
    """For an autoencoder; at most as many steps as the run, and a tenth of a time budget."""
    fade_epochs: NonNegativeFloat = 3
    """For the change from a pretrained stem to new layers; at most 30 % of the run."""
    imitation_weight: NonNegativeFloat = 0.0
    """During that fade, for a loss that draws the new layers' features to the old stem's."""

    balance: float = Field(default=0.5, ge=0, le=1)
    source_weights: dict[str, PositiveFloat] = Field(default_factory=dict)
    other_disease_weight: PositiveFloat = 1.0
    """How much more often a photograph of another urgent disease is drawn."""
    class_loss: Literal["cross_entropy", "eml_bce"] = "cross_entropy"
    score_loss: Literal["smooth_l1", "mse"] = "smooth_l1"
    grade_weights: tuple[PositiveFloat, ...] = Field(
        default=(1.0,) * GRADE_COUNT, min_length=GRADE_COUNT, max_length=GRADE_COUNT
    )
    """For cross-entropy."""
    referable_recall: float = Field(default=0, ge=0, lt=1)
    """The least share of validation's grade 2 and worse that its cut point must refer."""
    proliferative_recall: float = Field(default=0, ge=0, lt=1)
    """The share of validation's grade 4 to name, by its probability if not by its score."""
    class_loss_weight: NonNegativeFloat = 0.5
    score_loss_weight: NonNegativeFloat = 1.0
    dme_loss_weight: NonNegativeFloat = 0.25
    other_loss_weight: NonNegativeFloat = 0.5
    fault_loss_weight: NonNegativeFloat = 0.25
    lesion_loss_weight: NonNegativeFloat = 0.5
    """For where pasted lesions are."""
    dice_loss_weight: NonNegativeFloat = 0.5
    """For masks, beside cross-entropy."""
    twin_loss_weight: NonNegativeFloat = 0.0
    """For the gap between the results for a picture and for a resaved copy of it."""
    dynamic_weighting: NonNegativeFloat = 0.0
    """How fast each check moves weight between the class loss and the score loss."""

    freeze_to_stride: NonNegativeInt = 0
    freeze_wide_depthwise: bool = False
    precision: Literal["auto", "32-true", "bf16-mixed", "16-mixed"] = "auto"

    checks: PositiveInt | Literal["epoch"] = 10
    keep_best: Literal["merit", "loss"] = "merit"
    """The validation figure that picks the checkpoint and stops early. Grading's merit is QWK."""
    patience: PositiveInt = 5
    seed: int = Field(default=0, ge=0, lt=2**32)

    search: dict[str, Searched] = Field(default=DEFAULT_SEARCH, exclude=True, repr=False)
    """What `tune` may change. It has no bearing on a run, so a run's record leaves it out."""

    @property
    def twins(self) -> int:
        """How many pictures of a batch are resaved copies of others in it."""
        return self.batch_size // 4 if self.twin_loss_weight else 0

    @property
    def outputs(self) -> Sequence[str]:
        """Those that the network is asked for by name."""
        asked = (self.network.model_extra or {}).get("outputs", ())
        return asked if isinstance(asked, list | tuple) else ()

    @model_validator(mode="after")
    def _weights_can_move(self) -> Self:
        if self.dynamic_weighting:
            weights = self.class_loss_weight, self.score_loss_weight
            if min(weights) == 0 or abs(sum(weights) - 1) > 1e-6:
                raise ValueError(
                    "dynamic_weighting needs a class_loss_weight and a score_loss_weight "
                    "above 0 that sum to 1"
                )
            if self.keep_best == "loss":
                raise ValueError("dynamic_weighting changes the loss, so keep_best must be merit")
        return self

    @model_validator(mode="after")
    def _suits_masks(self) -> Self:
        if self.task == "masks" and (self.twins or self.preprocessing.enhancement == "clahe"):
            raise ValueError("patches for masks take neither twin_loss_weight nor clahe")
        return self

    def with_network(self, options: dict[str, Any]) -> Self:
        return self.model_copy(update={"network": NetworkChoice(**options)})

    def network_arguments(self) -> dict[str, Any]:
        """For `create_network`, with every default spelled out."""
        return {"name": self.network.name} | full_options(**self.network.model_dump())

    def control(self) -> Self:
        """The same data, loss and schedule, on the bare backbone."""
        return self.with_network(control_options(**self.network.model_dump()))

    def value_of(self, key: str) -> Any:
        settings = self._as_table() | {"network": self.network_arguments()}
        section, leaf = _locate(key, settings)
        return section.get(leaf)

    def with_values(self, values: Mapping[str, Any]) -> Self:
        settings = self._as_table()
        for key, value in values.items():
            section, leaf = _locate(key, settings)
            section[leaf] = value
        return check_settings(type(self), settings, self.network.name)

    def to_toml(self) -> str:
        return tomli_w.dumps({k: v for k, v in self._as_table().items() if v is not None})

    def _as_table(self) -> dict[str, Any]:
        search = {key: part.model_dump(exclude_unset=True) for key, part in self.search.items()}
        return self.model_dump() | {"search": search}


def load_recipe(name_or_file: str | Path, overrides: Sequence[str] = ()) -> Recipe:
    """Each override is `key=value`. A key that is given a value is no longer searched."""
    settings = load_settings(Recipe, name_or_file, _BUILT_IN)._as_table()
    for override in overrides:
        key, value = _parse(override)
        section, leaf = _locate(key, settings)
        section[leaf] = value
        if section is not settings["search"] and key != "search":
            settings["search"].pop(key, None)
            settings["search"].pop(leaf, None)
    return check_settings(Recipe, settings, name_or_file)


def _parse(override: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in override.partition("="))
    if not equals:
        raise RetigradeError(f"--set takes key=value, not {override!r}")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text  # a string needs no quotes
    if key in ("network", "search") and not isinstance(value, dict):
        raise RetigradeError(f"{key} is a table; set one of its keys, as in {key}.KEY=VALUE")
    return key, value


def _locate(key: str, settings: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """The table that holds a key, which may be given with or without its section."""
    sections = {name: part for name, part in settings.items() if isinstance(part, dict)}
    section, _, leaf = key.partition(".")
    if leaf and section in sections:
        return sections[section], leaf
    if key in full_options(settings["network"].get("name", NetworkChoice().name)):
        return settings["network"], key
    del sections["search"]
    return next((part for part in sections.values() if key in part), settings), key
