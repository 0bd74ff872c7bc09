"""What the training loop needs to know about the thing being learned."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from torch import Tensor

from retigrade.datasets.example import Example
from retigrade.models.calibration import RawOutputs
from retigrade.networks import Outputs

Targets = Mapping[str, int]


class Task(Protocol):
    state: dict[str, float]
    """What `adapt` changes. It is saved in checkpoints and written to the history."""

    def targets(self, example: Example) -> Targets:
        """One example's labels, to be stacked by name into a batch."""

    def taught_outputs(self, examples: Sequence[Example]) -> set[str]:
        """The outputs that the loss can teach from these examples' labels."""

    def starting_outputs(self, examples: Sequence[Example]) -> dict[str, float]:
        """Where a fresh head's single outputs should start, by name."""

    def loss(self, outputs: Outputs, targets: Mapping[str, Tensor]) -> Tensor: ...

    def merit(self, outputs: RawOutputs, examples: Sequence[Example]) -> float:
        """How good the outputs for the validation examples are. Higher is better."""

    def adapt(self, outputs: RawOutputs, examples: Sequence[Example]) -> None:
        """Change the loss, if need be, after a validation check."""
