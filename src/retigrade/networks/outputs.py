"""What the rows of a network's last layer mean."""

from collections.abc import Sequence
from typing import Literal, get_args

import torch
from torch import Tensor

from retigrade.errors import RetigradeError
from retigrade.faults import FAULTS

Outputs = dict[str, Tensor]
OutputName = Literal["logits", "score", "dme", "other", "faults"]
OutputNames = tuple[OutputName, ...]

GRADING_OUTPUTS: OutputNames = ("logits", "score", "dme")
ALL_OUTPUTS: OutputNames = get_args(OutputName)


class OutputLayout:
    """Rows for the classes, the score, oedema, another disease and the faults, as asked for."""

    def __init__(self, num_classes: int, names: Sequence[OutputName]) -> None:
        if not {"logits", "score"} & set(names):
            raise RetigradeError("a network's outputs must include 'logits' or 'score'")
        self.num_classes = num_classes
        self.class_rows = num_classes if "logits" in names else 0
        singles = [name for name in ("score", "dme", "other") if name in names]
        self.single_rows = {name: self.class_rows + row for row, name in enumerate(singles)}
        self.fault_rows = len(FAULTS) if "faults" in names else 0
        self.rows = self.class_rows + len(singles) + self.fault_rows

    def split(self, values: Tensor) -> Outputs:
        """With no class rows, the logits fall away on both sides of the score."""
        singles = {name: values[:, row] for name, row in self.single_rows.items()}
        if self.fault_rows:
            singles["faults"] = values[:, -self.fault_rows :]
        if self.class_rows:
            return {"logits": values[:, : self.class_rows], **singles}
        classes = torch.arange(self.num_classes, device=values.device)
        return {"logits": -2 * (singles["score"][:, None] - classes) ** 2, **singles}
