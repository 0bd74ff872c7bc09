"""timm models as feature extractors."""

from dataclasses import dataclass
from typing import Any

import timm
from timm.models import ConvNeXt, DenseNet, EfficientNet, MobileNetV3, ResNet
from torch import nn

from retigrade.errors import RetigradeError


def create_backbone(name: str, pretrained: bool, drop_path: float = 0.0) -> Any:
    """A timm model that ends at its last feature map.

    Its `pooled_norm` is the pretrained norm that follows pooling, in a family that has one.
    """
    if not timm.is_model(name):
        raise RetigradeError(f"timm has no backbone called {name!r}")
    options: dict[str, Any] = {"drop_path_rate": drop_path} if drop_path else {}
    try:
        backbone: Any = timm.create_model(name, pretrained=pretrained, num_classes=0, **options)
    except TypeError as error:
        raise RetigradeError(f"the backbone {name} does not take drop_path ({error})") from error
    except (OSError, RuntimeError) as error:
        raise RetigradeError(
            f"cannot get pretrained weights for {name}: the first use downloads them from "
            f"huggingface.co, and pretrained=false does without. ({error})"
        ) from error
    backbone.pooled_norm = backbone.head.norm if isinstance(backbone, ConvNeXt) else nn.Identity()
    if hasattr(backbone, "prune_intermediate_layers"):
        backbone.prune_intermediate_layers(prune_norm=False, prune_head=True)
    return backbone


@dataclass(frozen=True)
class Stem:
    layers: nn.Module
    stride: int
    channels: int
    activated: bool
    """Whether it includes its batch norm and activation."""


def take_stem(backbone: Any) -> Stem:
    """Cut out the first layers. The backbone then takes their output in place of images."""
    if isinstance(backbone, ResNet):
        layers = _take(backbone, ["conv1", "bn1", "act1", "maxpool"])
    elif isinstance(backbone, DenseNet):
        names = [name for name, _ in backbone.features.named_children()]
        layers = _take(backbone.features, names[: names.index("denseblock1")])
    elif isinstance(backbone, EfficientNet | MobileNetV3):
        convolution = backbone.conv_stem
        stride, channels = convolution.stride[0], convolution.out_channels
        return Stem(_take(backbone, ["conv_stem"]), stride, channels, activated=False)
    else:
        raise RetigradeError(
            f"cannot replace the stem of a {type(backbone).__name__}; "
            "use a ResNet, DenseNet, EfficientNet or MobileNet"
        )
    last = [module for module in layers.modules() if isinstance(module, nn.Conv2d)][-1]
    return Stem(layers, 4, last.out_channels, activated=True)


def _take(parent: nn.Module, names: list[str]) -> nn.Sequential:
    taken = nn.Sequential(*map(parent.get_submodule, names))
    for name in names:
        setattr(parent, name, nn.Identity())
    return taken
