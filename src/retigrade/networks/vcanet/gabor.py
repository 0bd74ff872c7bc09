"""Fixed simple and complex cells with neuronal noise, after Dapello et al.'s VOneNet (2020)."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from retigrade.networks.vcanet.receptive_fields import KERNEL_SIZE, ReceptiveFields

STRIDE = 4

_GAIN = 25
NOISE_SCALE = 0.35
_NOISE_LEVEL = 0.07


def add_neuronal_noise(responses: Tensor, scale: float = NOISE_SCALE) -> Tensor:
    """Counted in spikes, a response's variance equals its mean. More spikes mean less noise."""
    spikes = scale * responses + _NOISE_LEVEL
    noisy = spikes + (spikes + 1e-4).sqrt() * torch.randn_like(spikes)
    return ((noisy - _NOISE_LEVEL) / scale).relu()


class _ColourCells(nn.Module):
    """The cells that read one colour plane: a third of the work of filtering all three."""

    kernels: Tensor

    def __init__(self, fields: ReceptiveFields, colour: int) -> None:
        super().__init__()
        self.colour = colour
        own = fields.colour == colour
        is_simple = np.arange(len(own)) < len(own) // 2
        kernels, shifted = fields.kernels(), fields.kernels(math.pi / 2)
        parts = [kernels[own & is_simple], kernels[own & ~is_simple], shifted[own & ~is_simple]]
        self.counts = [len(part) for part in parts]
        self.register_buffer("kernels", torch.from_numpy(np.concatenate(parts)).float()[:, None])

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        plane = images[:, self.colour, None].contiguous()
        responses = functional.conv2d(plane, self.kernels, stride=STRIDE, padding=KERNEL_SIZE // 2)
        simple, first, second = responses.split(self.counts, dim=1)
        return simple.relu(), ((first * first + second * second + 1e-6) / 2).sqrt()


class GaborBank(nn.Module):
    """The first half of the channels are simple cells, the rest complex. Only training is noisy."""

    def __init__(
        self, fields: ReceptiveFields, noise: bool = True, noise_scale: float = NOISE_SCALE
    ) -> None:
        super().__init__()
        self.channels = len(fields.colour)
        self.noise = noise
        self.noise_scale = noise_scale
        colours = np.unique(fields.colour).tolist()
        self.cells = nn.ModuleList(_ColourCells(fields, colour) for colour in colours)

    def forward(self, images: Tensor) -> Tensor:
        with torch.autocast(images.device.type, enabled=False):
            simple, complex_ = zip(*(cells(images.float()) for cells in self.cells), strict=True)
            responses = _GAIN * torch.cat([*simple, *complex_], dim=1)
            noisy = self.noise and self.training
            return add_neuronal_noise(responses, self.noise_scale) if noisy else responses
