"""What every network offers, to the training loop and to a user's own."""

from typing import Any

import timm
import torch
from torch import Tensor, nn

from retigrade.errors import RetigradeError

Outputs = dict[str, Tensor]


class Network(nn.Module):
    """Calling a network gives class logits; `forward_outputs` gives all that it computes."""

    backbone: Any
    """The pretrained timm model. Every other parameter is new."""

    def forward_features(self, images: Tensor) -> Tensor:
        features: Tensor = self.backbone.forward_features(images)
        return features

    def forward_head(self, features: Tensor) -> Outputs:
        """`logits` [B, K], and any of `score` [B], `dme` [B] (a logit) and `heat_map` [B, h, w]."""
        raise NotImplementedError

    def forward_outputs(self, images: Tensor) -> Outputs:
        features = self.forward_features(images)
        # Half precision would round a score in steps of up to 0.016 of a grade.
        with torch.autocast(images.device.type, enabled=False):
            return self.forward_head(features.float())

    def forward(self, images: Tensor) -> Tensor:
        return self.forward_outputs(images)["logits"]


def create_backbone(name: str, pretrained: bool) -> Any:
    """A timm model that ends at its last feature map."""
    if not timm.is_model(name):
        raise RetigradeError(f"timm has no backbone called {name!r}")
    try:
        backbone: Any = timm.create_model(name, pretrained=pretrained, num_classes=0)
    except (OSError, RuntimeError) as error:
        raise RetigradeError(
            f"cannot get pretrained weights for {name}: the first use downloads them from "
            f"huggingface.co, and pretrained=false does without. ({error})"
        ) from error
    if hasattr(backbone, "prune_intermediate_layers"):
        backbone.prune_intermediate_layers(prune_norm=False, prune_head=True)
    return backbone
