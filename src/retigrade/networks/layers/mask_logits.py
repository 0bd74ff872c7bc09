"""The last layer of a network that outlines."""

from torch import nn

_RARE = -4.0  # most pixels are background, and starting there saves the first steps


def mask_logits(inputs: int, outputs: int, kernel: int) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2)
    assert layer.bias is not None
    nn.init.constant_(layer.bias, _RARE)
    return layer
