"""After Ronneberger et al. 2015, with a timm backbone as the encoder."""

from typing import Annotated, Any

from pydantic import Field, PositiveInt
from torch import Tensor

from retigrade.errors import RetigradeError
from retigrade.networks.backbones import create_backbone
from retigrade.networks.network import MaskNetwork
from retigrade.networks.sizes import require_multiple
from retigrade.networks.unet.decoder import Decoder


class UNet(MaskNetwork):
    def __init__(self, backbone: Any, depth: int, width: int, masks: int) -> None:
        super().__init__()
        stages = backbone.feature_info[:depth]
        self.levels = list(range(len(stages)))
        self.stride: int = stages[-1]["reduction"]
        backbone.prune_intermediate_layers(self.levels, prune_norm=True, prune_head=True)
        del backbone.pooled_norm
        self.backbone = backbone
        channels = [stage["num_chs"] for stage in stages]
        self.decoder = Decoder(channels, stages[0]["reduction"], width, masks)

    def forward(self, images: Tensor) -> Tensor:
        require_multiple(images, self.stride, "this U-Net")
        maps = self.backbone.forward_intermediates(
            images, indices=self.levels, stop_early=True, intermediates_only=True
        )
        logits: Tensor = self.decoder(maps)
        return logits.float()


def unet(
    backbone: str = "mobilenetv2_100.ra_in1k",
    pretrained: bool = False,
    masks: PositiveInt = 1,
    depth: Annotated[int, Field(ge=2, le=5)] = 4,
    width: PositiveInt = 16,
) -> UNet:
    """`depth` counts the encoder's stages that are kept; `width` is the decoder's narrowest."""
    encoder = create_backbone(backbone, pretrained)
    strides = [stage["reduction"] for stage in getattr(encoder, "feature_info", [])]
    halves = len(strides) > 1 and strides[1:] == [2 * stride for stride in strides[:-1]]
    if not (halves and hasattr(encoder, "forward_intermediates")):
        raise RetigradeError(f"{backbone} cannot be an encoder; try a ResNet or a MobileNet")
    return UNet(encoder, depth, width, masks)
