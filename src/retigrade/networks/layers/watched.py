"""Notice an added module that stays dormant."""

from torch import Tensor, nn


class Watched(nn.Module):
    """In training, `activity` is the norm of the module's change over the norm of its input."""

    activity: Tensor | float = 0.0

    def add(self, features: Tensor, change: Tensor) -> Tensor:
        if self.training:
            size = features.detach().float().norm().clamp(min=1e-12)
            self.activity = change.detach().float().norm() / size
        return features + change
