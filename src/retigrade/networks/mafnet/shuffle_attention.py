"""Shuffle Attention, after Zhang and Yang's SA-Net (ICASSP 2021)."""

import torch
from torch import Tensor, nn

from retigrade.errors import RetigradeError
from retigrade.networks.layers.pooling import global_average


def shuffle_channels(features: Tensor) -> Tensor:
    """Interleave the first half of the channels with the second."""
    return torch.unflatten(features, 1, (2, -1)).transpose(1, 2).flatten(1, 2)


class ShuffleAttention(nn.Module):
    """In each group, half the channels get channel attention and half spatial attention."""

    def __init__(self, channels: int, groups: int = 8) -> None:
        super().__init__()
        if channels % (2 * groups):
            raise RetigradeError(
                f"Shuffle Attention needs twice its {groups} groups to divide {channels} channels"
            )
        half = channels // (2 * groups)
        self.weight = nn.Parameter(torch.zeros(2 * half))
        self.bias = nn.Parameter(torch.ones(2 * half))
        self.norm = nn.GroupNorm(half, half)

    def forward(self, features: Tensor) -> Tensor:
        grouped = features.reshape(-1, len(self.weight), *features.shape[2:])
        by_channel, by_position = grouped.chunk(2, dim=1)
        pooled = global_average(by_channel).expand_as(by_position)
        evidence = torch.cat([pooled, self.norm(by_position)], dim=1)
        gate = (self.weight[:, None, None] * evidence + self.bias[:, None, None]).sigmoid()
        return shuffle_channels((grouped * gate).reshape(features.shape))
