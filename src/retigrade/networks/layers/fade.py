"""Hand a pretrained backbone over from its own stem to new layers, a little at a time."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Fade(nn.Module):
    """(1 - share) * old stem + share * new features. With no old stem the share is 1."""

    def __init__(self, old_stem: nn.Module | None, gradual: bool = True) -> None:
        super().__init__()
        # In a list, torch does not see it: it is never trained, saved or exported.
        self._old = [] if old_stem is None else [old_stem.eval().requires_grad_(False)]
        self.share = 0.0 if self._old and gradual else 1.0
        self.gap: Tensor | float = 0.0
        """The new features' squared error against the old, over the old's mean square."""

    @property
    def has_old_stem(self) -> bool:
        return bool(self._old)

    def old_features(self, images: Tensor) -> Tensor:
        with torch.no_grad():
            features: Tensor = self._old[0].to(images.device)(images)
        return features

    def advance(self, share: float) -> None:
        """The share never falls, and at 1 the old stem is gone."""
        self.share = min(max(self.share, share), 1.0)
        if self.share == 1:
            self._old, self.gap = [], 0.0

    def forward(self, new: Tensor, images: Tensor) -> Tensor:
        if self.share == 1:
            return new
        old = self.old_features(images).to(new.dtype)
        if self.training:
            self.gap = functional.mse_loss(new, old) / old.square().mean().clamp(min=1e-6)
        return torch.lerp(old, new, self.share)
