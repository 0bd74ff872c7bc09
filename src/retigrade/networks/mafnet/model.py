"""ConvNeXt with Shuffle Attention between its stages, and HGCM, MSAM and RMA after them."""

from collections import OrderedDict
from typing import Annotated, Literal

from pydantic import Field, PositiveInt
from timm.models import ConvNeXt
from torch import Tensor, nn

from retigrade.errors import RetigradeError
from retigrade.grades import GRADE_COUNT
from retigrade.networks.backbones import create_backbone
from retigrade.networks.layers.linear_head import LinearHead
from retigrade.networks.mafnet.hgcm import HGCM
from retigrade.networks.mafnet.msam import MSAM
from retigrade.networks.mafnet.residual import Residual
from retigrade.networks.mafnet.rma import RMA
from retigrade.networks.mafnet.shuffle_attention import ShuffleAttention
from retigrade.networks.options import DropRate
from retigrade.networks.outputs import OutputLayout, OutputNames
from retigrade.networks.plain import Plain

ModuleName = Literal["hgcm", "msam", "rma"]


class MAFNet(Plain):
    """Starts with exactly its backbone's features."""

    def __init__(
        self, backbone: nn.Module, shuffle: nn.ModuleDict, neck: nn.Sequential, head: LinearHead
    ) -> None:
        super().__init__(backbone, head)
        self.shuffle = shuffle
        self.neck = neck

    def forward_features(self, images: Tensor) -> Tensor:
        features: Tensor = self.backbone.stem(images)
        for number, stage in enumerate(self.backbone.stages, start=1):
            features = stage(features)
            if f"stage{number}" in self.shuffle:
                features = self.shuffle[f"stage{number}"](features)
        enriched: Tensor = self.neck(self.backbone.norm_pre(features))
        return enriched


def mafnet(
    backbone: str = "convnext_tiny.fb_in22k_ft_in1k",
    pretrained: bool = False,
    num_classes: PositiveInt = GRADE_COUNT,
    outputs: OutputNames = ("logits", "score"),
    shuffle_attention: bool = True,
    shuffle_stages: tuple[Annotated[int, Field(ge=1, le=4)], ...] = (2, 3),
    shuffle_groups: PositiveInt = 8,
    hgcm: bool = True,
    msam: bool = True,
    rma: bool = True,
    order: tuple[ModuleName, ModuleName, ModuleName] = ("hgcm", "msam", "rma"),
    rma_channels: PositiveInt = 5,
    rma_heads: PositiveInt = 5,
    dropout: DropRate = 0.1,
    drop_path: DropRate = 0.1,
) -> MAFNet:
    if len(set(order)) < len(order):
        raise RetigradeError("MAFNet's order must name each of hgcm, msam and rma once")
    trunk = create_backbone(backbone, pretrained, drop_path)
    widths = [stage["num_chs"] for stage in getattr(trunk, "feature_info", [])]
    if not isinstance(trunk, ConvNeXt):
        raise RetigradeError(f"MAFNet needs a ConvNeXt backbone, and {backbone} is none")
    shuffle = nn.ModuleDict()
    for number in shuffle_stages if shuffle_attention else ():
        width = widths[number - 1]
        shuffle[f"stage{number}"] = Residual(ShuffleAttention(width, shuffle_groups), width)

    channels = trunk.num_features
    modules: dict[str, nn.Module] = {}
    if hgcm:
        modules["hgcm"] = Residual(HGCM(channels), channels)
    if msam:
        modules["msam"] = Residual(MSAM(channels), channels)
    if rma:
        modules["rma"] = RMA(channels, num_classes, rma_channels, rma_heads)
    neck = nn.Sequential(OrderedDict((name, modules[name]) for name in order if name in modules))
    head = LinearHead(channels, OutputLayout(num_classes, outputs), dropout=dropout)
    return MAFNet(trunk, shuffle, neck, head)
