"""What the training loop needs to know about the thing being learned."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from numpy.typing import NDArray
from torch import Tensor

from retigrade.datasets.example import Example
from retigrade.models.calibration import Calibration, MaskThreshold, RawOutputs, TaskName
from retigrade.networks import Outputs

Targets = Mapping[str, float | NDArray[Any]]


@dataclass(frozen=True)
class Fitted:
    """What a model folder takes from the validation outputs."""

    calibration: Calibration | None
    youden_thresholds: dict[str, float]
    figures: dict[str, dict[str, float]]
    mask_thresholds: dict[str, MaskThreshold] = field(default_factory=dict)


class Task(Protocol):
    name: TaskName
    class_names: tuple[str, ...]
    merit_name: str
    state: dict[str, float]
    """What `adapt` changes. It is saved in checkpoints and written to the history."""

    def require_variety(self, examples: Sequence[Example], purpose: str) -> None:
        """Refuse labels by which a model that always gave one answer would be perfect."""

    def targets(self, example: Example) -> Targets:
        """One example's labels, to be stacked by name into a batch."""

    def taught_outputs(self, examples: Sequence[Example]) -> set[str]:
        """The outputs that the loss can teach from these examples' labels."""

    def starting_outputs(self, examples: Sequence[Example]) -> dict[str, float]:
        """Where a fresh head's single outputs should start, by name."""

    def loss(self, outputs: Outputs, targets: Mapping[str, Tensor]) -> Tensor: ...

    def answers(self, outputs: Outputs) -> Tensor:
        """What must not change when a photograph is resaved, with the batch on the first axis."""

    def kept(self, outputs: Outputs, targets: Mapping[str, Tensor]) -> Outputs:
        """What the methods below need of a validation batch's outputs."""

    def merit(self, outputs: RawOutputs, examples: Sequence[Example]) -> float:
        """How good the outputs for the validation examples are. Higher is better."""

    def error(self, outputs: RawOutputs, examples: Sequence[Example]) -> float:
        """A loss that no recipe can change, by which runs are compared. Lower is better."""

    def fit(self, outputs: RawOutputs, examples: Sequence[Example]) -> Fitted: ...

    def adapt(self, outputs: RawOutputs, examples: Sequence[Example]) -> None:
        """Change the loss, if need be, after a validation check."""
