"""Pooling and linear outputs."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from retigrade.networks.layers.pooling import global_average
from retigrade.networks.outputs import OutputLayout


class LinearHead(nn.Module):
    """From a feature map to the layout's rows, through a hidden layer if `hidden` is not 0."""

    def __init__(
        self, channels: int, layout: OutputLayout, hidden: int = 0, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.layout = layout
        self.hidden = nn.Sequential(*([nn.Linear(channels, hidden), nn.ReLU()] if hidden else []))
        self.dropout = nn.Dropout(dropout)
        self.linear = nn.Linear(hidden or channels, layout.rows)

    @torch.no_grad()
    def start_at(self, values: Mapping[str, float]) -> None:
        """Set the biases of single outputs, by name."""
        for name, row in self.layout.single_rows.items():
            if name in values:
                self.linear.bias[row] = values[name]

    def forward(self, features: Tensor) -> Tensor:
        pooled = global_average(features).flatten(1)
        rows: Tensor = self.linear(self.dropout(self.hidden(pooled)))
        return rows
