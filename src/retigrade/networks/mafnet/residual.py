"""Attach a new module to a pretrained backbone without disturbing it."""

import torch
from torch import Tensor, nn

from retigrade.networks.layers.watched import Watched


class Residual(Watched):
    """x + gamma * module(x), where each channel's gamma starts at 0."""

    def __init__(self, module: nn.Module, channels: int) -> None:
        super().__init__()
        self.module = module
        self.gamma = nn.Parameter(torch.zeros(channels))

    def forward(self, features: Tensor) -> Tensor:
        change = self.gamma[:, None, None] * self.module(features)
        return self.add(features, change.to(features.dtype))
