"""The pieces that VCANet's areas are made of."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import torch
from torch import Tensor, nn

Activation = Literal["leaky_relu", "relu", "gelu"]

_ACTIVATIONS: dict[Activation, Callable[[], nn.Module]] = {
    "leaky_relu": partial(nn.LeakyReLU, 0.1, inplace=True),
    "relu": partial(nn.ReLU, inplace=True),
    "gelu": nn.GELU,
}


@dataclass(frozen=True)
class Blocks:
    """Makes layers of one activation, and scales the full-size network's widths."""

    activation: Activation = "leaky_relu"
    scale: float = 1.0

    def width(self, full: int) -> int:
        return max(2, 2 * round(full * self.scale / 2))

    def conv(
        self,
        inputs: int,
        outputs: int,
        kernel: int | tuple[int, int],
        stride: int = 1,
        dilation: int = 1,
    ) -> nn.Sequential:
        """Convolution with same padding, batch norm, activation."""
        rows, columns = (kernel, kernel) if isinstance(kernel, int) else kernel
        padding = (dilation * (rows // 2), dilation * (columns // 2))
        return nn.Sequential(
            nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False),
            nn.BatchNorm2d(outputs),
            _ACTIVATIONS[self.activation](),
        )


class SideBySide(nn.Module):
    """Runs each path on the same input, and concatenates their channels."""

    def __init__(self, *paths: nn.Module) -> None:
        super().__init__()
        self.paths = nn.ModuleList(paths)

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([path(features) for path in self.paths], dim=1)
