"""A convolutional sparse autoencoder, whose code joins the Gabor responses."""

import torch
from torch import Tensor, nn
from torch.nn import functional

CODE_CHANNELS = 16
TARGET_ACTIVITY = 0.05

_SPARSITY_WEIGHT = 0.01


def sparsity_penalty(code: Tensor) -> Tensor:
    """The mean divergence of each channel's average activity from the target."""
    mean, target = code.float().mean((0, 2, 3)).clamp(1e-6, 1 - 1e-6), TARGET_ACTIVITY
    on, off = target * torch.log(target / mean), (1 - target) * torch.log((1 - target) / (1 - mean))
    return (on + off).mean()


class SparseAutoencoder(nn.Module):
    """Calling it gives the code, at a quarter of the picture's size."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Conv2d(3, 32, 4, 2, 1),
            nn.ReLU(),
            nn.Conv2d(32, CODE_CHANNELS, 4, 2, 1),
            nn.Sigmoid(),
        )
        self.decoder = nn.Sequential(
            nn.ConvTranspose2d(CODE_CHANNELS, 32, 4, 2, 1),
            nn.ReLU(),
            nn.ConvTranspose2d(32, 3, 4, 2, 1),
        )

    def forward(self, images: Tensor) -> Tensor:
        code: Tensor = self.encoder(images)
        return code

    def loss(self, images: Tensor) -> Tensor:
        code = self(images)
        error = functional.mse_loss(self.decoder(code), images)
        return error + _SPARSITY_WEIGHT * sparsity_penalty(code)
