"""Area V1: Gabor responses and the autoencoder's code, through an InceptionE block."""

import torch
from torch import Tensor, nn

from retigrade.networks.vcanet.autoencoder import CODE_CHANNELS, SparseAutoencoder
from retigrade.networks.vcanet.blocks import Blocks, SideBySide
from retigrade.networks.vcanet.gabor import GaborBank


def inception_e(inputs: int, path: int, blocks: Blocks) -> nn.Module:
    """Four paths of `path` channels each, after Szegedy et al.'s Inception v3."""

    def crossed() -> nn.Module:
        return SideBySide(*(blocks.conv(path, path // 2, kernel) for kernel in ((1, 3), (3, 1))))

    return SideBySide(
        blocks.conv(inputs, path, 1),
        nn.Sequential(blocks.conv(inputs, path, 1), crossed()),
        nn.Sequential(blocks.conv(inputs, path, 1), blocks.conv(path, path, 3), crossed()),
        nn.Sequential(nn.AvgPool2d(3, 1, 1), blocks.conv(inputs, path, 1)),
    )


class V1(nn.Module):
    """Stride 4. The autoencoder is frozen here, since it learns beforehand and without labels."""

    def __init__(self, gabor: GaborBank, autoencoder: bool, outputs: int, blocks: Blocks) -> None:
        super().__init__()
        self.gabor = gabor
        self.autoencoder = SparseAutoencoder().requires_grad_(False) if autoencoder else None
        narrow, path, wide = blocks.width(64), blocks.width(32), blocks.width(128)
        self.layers = nn.Sequential(
            blocks.conv(gabor.channels + CODE_CHANNELS * autoencoder, narrow, 1),
            inception_e(narrow, path, blocks),
            blocks.conv(4 * path, wide, 3),
            blocks.conv(wide, outputs, 1),
        )

    def forward(self, images: Tensor) -> Tensor:
        features: Tensor = self.gabor(images)
        if self.autoencoder is not None:
            code = self.autoencoder(images)
            features = torch.cat([features.to(code.dtype), code], dim=1)
        output: Tensor = self.layers(features)
        return output
