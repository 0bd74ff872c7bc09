"""What every network offers, to the training loop and to a user's own."""

from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from retigrade.networks.layers.fade import Fade
from retigrade.networks.layers.squeeze_excite import SqueezeExcite
from retigrade.networks.layers.watched import Watched
from retigrade.networks.outputs import Outputs

Part = TypeVar("Part", bound=nn.Module)


class Network(nn.Module):
    """Calling a network gives class logits; `forward_outputs` gives all that it computes."""

    backbone: Any
    """The pretrained timm model."""
    cam_layer = "last_map"
    """The submodule whose output Grad-CAM should use."""

    def __init__(self) -> None:
        super().__init__()
        self.last_map = nn.Identity()

    def forward_features(self, images: Tensor) -> Tensor:
        features: Tensor = self.backbone.forward_features(images)
        return features

    def forward_head(self, features: Tensor) -> Outputs:
        """`logits` [B, K], and any of `score` [B], `dme` [B] (a logit) and `heat_map` [B, h, w]."""
        raise NotImplementedError

    def forward_outputs(self, images: Tensor) -> Outputs:
        return self._head_in_float32(self.forward_features(images))

    def forward(self, images: Tensor) -> Tensor:
        return self.forward_outputs(images)["logits"]

    def parts(self, kind: type[Part]) -> list[Part]:
        return [module for module in self.modules() if isinstance(module, kind)]

    def pretrained_modules(self) -> set[nn.Module]:
        """The backbone, less the gates that were put into it."""
        added = {module for gate in self.parts(SqueezeExcite) for module in gate.modules()}
        return set(self.backbone.modules()) - added

    @property
    def fading(self) -> bool:
        """Whether the outputs still lean on a replaced stem, which is never saved."""
        return any(fade.share < 1 for fade in self.parts(Fade))

    def set_fade(self, share: float) -> None:
        for fade in self.parts(Fade):
            fade.advance(share)

    def activity(self) -> dict[str, float]:
        """For each watched module, how far it moved its input in the last training batch."""
        return {
            name: float(module.activity)
            for name, module in self.named_modules()
            if isinstance(module, Watched)
        }

    def _head_in_float32(self, features: Tensor) -> Outputs:
        # Half precision would round a score in steps of up to 0.016 of a grade.
        with torch.autocast(features.device.type, enabled=False):
            return self.forward_head(self.last_map(features.float()))


class MaskNetwork(Network):
    """Calling one gives logits [B, masks, H, W]."""

    def forward_outputs(self, images: Tensor) -> Outputs:
        return {"masks": self(images)}
