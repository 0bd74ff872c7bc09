"""MAFNet's hierarchical global context module, with the grids of Zhao et al.'s PSPNet."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional


class ContextScale(nn.Module):
    """The map as seen on one coarse grid."""

    def __init__(self, channels: int, grid: int) -> None:
        super().__init__()
        self.grid = grid
        self.mix = nn.Conv2d(channels, channels, 1)
        self.gate = nn.Sequential(nn.Conv2d(channels, 1, 3, padding=1), nn.Sigmoid())

    def context(self, features: Tensor) -> Tensor:
        pooled = self.mix(functional.adaptive_avg_pool2d(features, self.grid))
        return functional.interpolate(pooled, features.shape[2:], mode="bilinear")

    def forward(self, features: Tensor) -> Tensor:
        context = self.context(features)
        gated: Tensor = self.gate(context) * context
        return gated


class HGCM(nn.Module):
    def __init__(self, channels: int, grids: Sequence[int] = (1, 2, 3, 6)) -> None:
        super().__init__()
        narrow = channels // 4
        self.narrow = nn.Sequential(
            nn.Conv2d(channels, narrow, 3, padding=1, bias=False),
            nn.BatchNorm2d(narrow),
            nn.PReLU(),
        )
        self.scales = nn.ModuleList(ContextScale(narrow, grid) for grid in grids)
        self.preference = nn.Parameter(torch.zeros(len(grids)))
        self.fuse = nn.Sequential(
            nn.Conv2d(narrow * (len(grids) + 1), channels, 1, bias=False), nn.BatchNorm2d(channels)
        )

    def scale_weights(self) -> Tensor:
        return self.preference.softmax(0)

    def forward(self, features: Tensor) -> Tensor:
        narrowed = self.narrow(features)
        weights = len(self.scales) * self.scale_weights()
        contexts = [weights[index] * scale(narrowed) for index, scale in enumerate(self.scales)]
        fused: Tensor = self.fuse(torch.cat([narrowed, *contexts], dim=1))
        return fused
