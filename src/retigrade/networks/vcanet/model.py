"""V1, V2, V4 and IT in place of a CNN's stem."""

from typing import Annotated, Literal

import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from retigrade.errors import RetigradeError
from retigrade.grades import GRADE_COUNT
from retigrade.networks.backbones import create_backbone, take_stem
from retigrade.networks.layers.fade import Fade
from retigrade.networks.layers.linear_head import LinearHead
from retigrade.networks.layers.pooling import global_average
from retigrade.networks.network import MaskNetwork, Network
from retigrade.networks.options import DropRate
from retigrade.networks.outputs import OutputLayout, OutputNames, Outputs
from retigrade.networks.sizes import require_multiple
from retigrade.networks.vcanet.blocks import Activation, Blocks
from retigrade.networks.vcanet.gabor import NOISE_SCALE, STRIDE, GaborBank
from retigrade.networks.vcanet.it import IT, mask_decoder
from retigrade.networks.vcanet.receptive_fields import draw_receptive_fields
from retigrade.networks.vcanet.v1 import V1
from retigrade.networks.vcanet.v2 import V2
from retigrade.networks.vcanet.v4 import V4


class VCANet(Network):
    """Its features are the back end's last map, with V4's pooled vector at every position."""

    cam_layer = "back_end_map"

    def __init__(
        self,
        areas: tuple[V1, nn.Module, nn.Module, IT | None],
        fade: Fade,
        backbone: nn.Module,
        head: LinearHead,
        masks: nn.Module | None,
    ) -> None:
        super().__init__()
        self.v1, self.v2, self.v4, self.it = areas
        self.fade = fade
        self.backbone = backbone
        self.back_end_map = nn.Identity()
        self.head = head
        self.masks = masks

    def forward_features(self, images: Tensor) -> Tensor:
        return self._features_and_cortex(images)[0]

    def forward_head(self, features: Tensor) -> Outputs:
        return self.head.layout.split(self.head(features))

    def forward_outputs(self, images: Tensor) -> Outputs:
        """With masks, also `masks`: logits [B, masks, H, W]."""
        features, cortex = self._features_and_cortex(images)
        outputs = self._head_in_float32(features)
        if self.masks is not None:
            outputs["masks"] = self.masks(cortex).float()
        return outputs

    def _features_and_cortex(self, images: Tensor) -> tuple[Tensor, Tensor]:
        require_multiple(images, 16, "VCANet")
        v1 = self.v1(images)
        v2 = self.v2(v1)
        v4 = self.v4(v2)
        cortex = v1 if self.it is None else self.it(v1, v2, v4)
        last = self.back_end_map(self.backbone.forward_features(self.fade(cortex, images)))
        return torch.cat([last, global_average(v4).expand(-1, -1, *last.shape[2:])], dim=1), cortex


class VCANetMasks(MaskNetwork):
    """For masks alone, which do not pass through the back end."""

    def __init__(self, areas: tuple[V1, nn.Module, nn.Module, IT | None], masks: nn.Module) -> None:
        super().__init__()
        self.v1, self.v2, self.v4, self.it = areas
        self.masks = masks
        self.backbone = nn.Identity()

    def forward(self, images: Tensor) -> Tensor:
        require_multiple(images, 16, "VCANet")
        assert self.it is not None
        v2 = self.v2(v1 := self.v1(images))
        logits: Tensor = self.masks(self.it(v1, v2, self.v4(v2)))
        return logits.float()


def vcanet(
    backbone: str = "resnet18.a1_in1k",
    pretrained: bool = False,
    num_classes: PositiveInt = GRADE_COUNT,
    outputs: OutputNames = ("logits",),
    masks: NonNegativeInt = 0,
    width: Annotated[float, Field(gt=0, le=4)] = 1.0,
    gabor_channels: Annotated[int, Field(ge=2, multiple_of=2)] = 512,
    gabor_seed: NonNegativeInt = 0,
    noise: bool = True,
    noise_scale: PositiveFloat = NOISE_SCALE,
    autoencoder: bool = True,
    v2: bool = True,
    v4: bool = True,
    it: bool = True,
    v4_kernel: Literal[3, 5, 7] = 5,
    it_depth: Annotated[int, Field(ge=1, le=4)] = 4,
    activation: Activation = "leaky_relu",
    hidden: NonNegativeInt = 156,
    dropout: DropRate = 0.1,
    attention_dropout: DropRate = 0.1,
) -> VCANet | VCANetMasks:
    """`width` scales every area but the outputs of V1 and IT, which the back end fixes."""
    if masks and not it:
        raise RetigradeError("VCANet's masks come from IT, so they need it=true")
    trunk = create_backbone(backbone, pretrained)
    stem = take_stem(trunk)
    if stem.stride != STRIDE:
        raise RetigradeError(f"VCANet's back end must be a ResNet or a DenseNet, not {backbone}")
    blocks = Blocks(activation, width)
    early, middle, late = stem.channels, blocks.width(128), blocks.width(256)
    gabor = GaborBank(draw_receptive_fields(gabor_channels, gabor_seed), noise, noise_scale)
    areas = (
        V1(gabor, autoencoder, early, blocks),
        V2(early, middle, blocks) if v2 else blocks.conv(early, middle, 1, stride=2),
        V4(middle, late, v4_kernel, attention_dropout, blocks)
        if v4
        else blocks.conv(middle, late, 1, stride=2),
        IT((early, middle, late), it_depth, blocks) if it else None,
    )
    if masks and not outputs:
        return VCANetMasks(areas, mask_decoder(early, masks, blocks))
    head = LinearHead(
        trunk.num_features + late, OutputLayout(num_classes, outputs), hidden, dropout
    )
    fade = Fade(stem.layers if pretrained else None)
    return VCANet(areas, fade, trunk, head, mask_decoder(early, masks, blocks) if masks else None)
