"""MAFNet's multi-scale adaptive attention module, with the kernels of Zhang et al.'s EPSANet."""

import torch
from torch import Tensor, nn

from retigrade.errors import RetigradeError
from retigrade.networks.layers.pooling import global_average
from retigrade.networks.layers.squeeze_excite import SqueezeExcite

_GROUPS_BY_KERNEL = {3: 1, 5: 4, 7: 8, 9: 16}
_SCALES = len(_GROUPS_BY_KERNEL)


class MSAM(nn.Module):
    """Each quarter of the channels gets its own kernel size, and a weight for each image."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        step = _SCALES * max(_GROUPS_BY_KERNEL.values())
        if channels % step:
            raise RetigradeError(
                f"MSAM needs a multiple of {step} channels, and this backbone ends with {channels}"
            )
        part = channels // _SCALES
        self.branches = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(part, part, kernel, padding=kernel // 2, groups=groups),
                SqueezeExcite(part),
            )
            for kernel, groups in _GROUPS_BY_KERNEL.items()
        )
        self.choose = nn.Conv2d(channels, _SCALES, 1)
        for parameter in self.choose.parameters():
            nn.init.zeros_(parameter)
        self.fuse = nn.Sequential(
            nn.Conv2d(channels, channels, 1, bias=False), nn.BatchNorm2d(channels)
        )

    def scale_weights(self, features: Tensor) -> Tensor:
        """[B, scales, 1, 1]."""
        weights: Tensor = self.choose(global_average(features)).softmax(1)
        return weights

    def scale_features(self, features: Tensor) -> list[Tensor]:
        parts = features.chunk(_SCALES, dim=1)
        return [branch(part) for branch, part in zip(self.branches, parts, strict=True)]

    def forward(self, features: Tensor) -> Tensor:
        weights = self.scale_weights(features).chunk(_SCALES, dim=1)
        scales = zip(weights, self.scale_features(features), strict=True)
        fused: Tensor = self.fuse(torch.cat([weight * scale for weight, scale in scales], dim=1))
        return fused
