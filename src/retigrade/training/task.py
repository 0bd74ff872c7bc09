"""What the training loop needs to know about the thing being learned."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from torch import Tensor

from retigrade.datasets.example import Example
from retigrade.models.calibration import RawOutputs
from retigrade.networks import Outputs

Targets = Mapping[str, int]


class Task(Protocol):
    def targets(self, example: Example) -> Targets:
        """One example's labels, to be stacked by name into a batch."""

    def loss(self, outputs: Outputs, targets: Mapping[str, Tensor]) -> Tensor: ...

    def answers(self, outputs: Outputs) -> Tensor:
        """What must not change when a photograph is resaved, with the batch on the first axis."""

    def merit(self, outputs: RawOutputs, examples: Sequence[Example]) -> float:
        """How good the outputs for the validation examples are. Higher is better."""
