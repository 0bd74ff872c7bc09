"""Put squeeze-and-excitation into a pretrained backbone, without changing its features."""

from typing import Any

from timm.models import DenseNet, EfficientNet, MobileNetV3, ResNet
from timm.models._efficientnet_blocks import DepthwiseSeparableConv, InvertedResidual
from timm.models.resnet import BasicBlock, Bottleneck
from torch import nn

from retigrade.errors import RetigradeError
from retigrade.networks.layers.squeeze_excite import SqueezeExcite


def add_gates(backbone: Any, reduction: int) -> None:
    """A backbone that has gates of its own (EfficientNet, MobileNetV3) gets none."""

    def gate(channels: int) -> SqueezeExcite:
        return SqueezeExcite(channels, reduction, start_as_identity=True)

    if isinstance(backbone, DenseNet):
        for name, block in list(backbone.features.named_children()):
            if name.startswith("denseblock"):
                last: Any = list(block.children())[-1]
                channels = last.conv1.in_channels + last.conv2.out_channels
                setattr(backbone.features, name, nn.Sequential(block, gate(channels)))
    elif isinstance(backbone, ResNet | EfficientNet | MobileNetV3):
        slots: list[tuple[Any, int]] = [
            (block, channels) for block in backbone.modules() if (channels := _gated_width(block))
        ]
        if all(block.se is None or isinstance(block.se, nn.Identity) for block, _ in slots):
            for slotted, channels in slots:
                slotted.se = gate(channels)
    else:
        raise RetigradeError(
            f"cannot add squeeze-and-excitation to a {type(backbone).__name__}; "
            "use a ResNet, DenseNet, EfficientNet or MobileNet"
        )


def _gated_width(block: nn.Module) -> int:
    """The channels at a block's `se` slot; 0 for any other module."""
    if isinstance(block, BasicBlock):
        return int(block.conv2.out_channels)
    if isinstance(block, Bottleneck):
        return int(block.conv3.out_channels)
    if isinstance(block, InvertedResidual | DepthwiseSeparableConv):
        return int(block.conv_dw.out_channels)
    return 0
