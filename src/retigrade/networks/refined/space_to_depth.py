"""The space-to-depth stem: fold blocks of pixels into channels, then mix them."""

from collections.abc import Iterable
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from retigrade.networks.backbones import Stem
from retigrade.networks.layers.fade import Fade
from retigrade.networks.sizes import require_multiple

StemStart = Literal["random", "fit", "fit+fade"]

_RIDGE = 1e-3  # for each position fitted


class SpaceToDepthStem(nn.Module):
    """Gives the shape that the stem it replaces gave."""

    def __init__(self, old: Stem, kernel: int = 1, start: StemStart = "fit+fade") -> None:
        super().__init__()
        self.block = old.stride
        self.conv = nn.Conv2d(3 * self.block**2, old.channels, kernel, padding=kernel // 2)
        self.norm = nn.BatchNorm2d(old.channels) if old.activated else None
        self.fade = Fade(None if start == "random" else old.layers, gradual=start == "fit+fade")

    def fold(self, images: Tensor) -> Tensor:
        require_multiple(images, self.block, "the space-to-depth stem")
        return functional.pixel_unshuffle(images, self.block)

    def forward(self, images: Tensor) -> Tensor:
        features = self.conv(self.fold(images))
        if self.norm is not None:
            features = self.norm(features).relu()
        faded: Tensor = self.fade(features, images)
        return faded

    @torch.no_grad()
    def fit(self, batches: Iterable[Tensor]) -> None:
        """Ridge-regress the old stem's output on the folded pixels."""
        inputs = self.conv.weight[0].numel()
        # The means of the products of (pixels, 1) with (pixels, 1, old features).
        moments = torch.stack([self._moments(images) for images in batches]).mean(0)
        gram, cross = moments[:, : inputs + 1], moments[:, inputs + 1 :]
        penalty = _RIDGE * torch.eye(inputs + 1).to(gram)
        penalty[-1, -1] = 0
        solution = torch.linalg.solve(gram + penalty, cross)
        self.conv.weight.copy_(solution[:-1].T.reshape(self.conv.weight.shape))
        assert self.conv.bias is not None
        self.conv.bias.copy_(solution[-1])
        if self.norm is not None:
            mean = gram[-1] @ solution
            variance = ((gram @ solution * solution).sum(0) - mean**2).clamp(min=0)
            passing_through = {
                "running_mean": mean,
                "running_var": variance,
                "bias": mean,
                "weight": (variance + self.norm.eps).sqrt(),
            }
            self.norm.load_state_dict(passing_through, strict=False)

    def _moments(self, images: Tensor) -> Tensor:
        side = self.conv.kernel_size[0]
        patches = functional.unfold(self.fold(images), side, padding=side // 2)
        inputs = torch.cat([patches, torch.ones_like(patches[:, :1])], dim=1)
        both = torch.cat([inputs, self.fade.old_features(images).flatten(2)], dim=1)
        return (inputs @ both.mT).double().mean(0) / inputs.shape[-1]
