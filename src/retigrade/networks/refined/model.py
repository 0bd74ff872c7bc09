"""A timm backbone with a space-to-depth stem, squeeze-and-excitation, and multi-attention."""

import math
from typing import Literal

from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from retigrade.errors import RetigradeError
from retigrade.grades import GRADE_COUNT
from retigrade.networks.backbones import create_backbone, take_stem
from retigrade.networks.layers.linear_head import LinearHead
from retigrade.networks.layers.pooling import global_average
from retigrade.networks.network import Network
from retigrade.networks.options import DropRate, Share
from retigrade.networks.outputs import GRADING_OUTPUTS, OutputLayout, OutputNames, Outputs
from retigrade.networks.refined.gates import add_gates
from retigrade.networks.refined.multi_attention import MultiAttentionHead, default_temperatures
from retigrade.networks.refined.space_to_depth import SpaceToDepthStem, StemStart
from retigrade.structures import LESIONS

_RARE = -6.0  # the logit of a lesion at any one position


class RefinedCNN(Network):
    """The attention head scores severity at each position, which gives a heat map for free."""

    def __init__(
        self,
        stem: nn.Module,
        backbone: nn.Module,
        head: MultiAttentionHead | LinearHead,
        layout: OutputLayout,
        class_maps: bool = False,
        dropout: float = 0.0,
        lesions: nn.Module | None = None,
    ) -> None:
        super().__init__()
        self.stem = stem
        self.backbone = backbone
        self.dropout = nn.Dropout2d(dropout)
        self.head = head
        self.layout = layout
        self.lesions = lesions
        """Gives a logit for each kind of lesion at each position."""
        self.class_maps = class_maps
        """Whether the outputs include `attention` and `class_scores`, both [B, K, h, w]."""

    def forward_features(self, images: Tensor) -> Tensor:
        return super().forward_features(self.stem(images))

    def forward_head(self, features: Tensor) -> Outputs:
        features = self.dropout(features)
        if isinstance(self.head, LinearHead):
            return self.layout.split(self.head(features))
        scores = self.head.position_scores(features)
        outputs = self.layout.split(self.head.pool(scores))
        if "faults" in outputs:
            outputs["features"] = global_average(features).flatten(1)
        if self.lesions:
            outputs["lesions"] = self.lesions(features)
        if "score" in outputs:
            outputs["heat_map"] = scores[:, :, self.layout.single_rows["score"]].sum(1)
        if self.class_maps and self.layout.class_rows:
            by_class = scores[:, :, : self.layout.class_rows]
            outputs["attention"] = self.head.mean_attention(by_class)
            outputs["class_scores"] = by_class.sum(1)
        return outputs


def refined(
    backbone: str = "resnet50.a1_in1k",
    pretrained: bool = False,
    num_classes: PositiveInt = GRADE_COUNT,
    outputs: OutputNames = GRADING_OUTPUTS,
    space_to_depth: bool = True,
    stem_start: StemStart = "fit+fade",
    stem_kernel: Literal[1, 3] = 1,
    squeeze_excite: bool = True,
    se_reduction: PositiveInt = 16,
    attention: bool = True,
    heads: PositiveInt = 5,
    temperatures: tuple[PositiveFloat | Literal["max"], ...] = (),
    lam: Share = 0.2,
    normalise: bool = False,
    class_maps: bool = False,
    lesion_maps: bool = False,
    dropout: DropRate = 0.0,
) -> RefinedCNN:
    """`temperatures` overrides `heads`. Infinity is spelled "max", which JSON can hold."""
    if math.inf in temperatures:
        raise RetigradeError('write an infinite temperature as "max"')
    trunk = create_backbone(backbone, pretrained)
    stem: nn.Module = nn.Identity()
    if space_to_depth:  # an untrained stem has nothing to hand over
        start = stem_start if pretrained else "random"
        stem = SpaceToDepthStem(take_stem(trunk), stem_kernel, start)
    if squeeze_excite:
        add_gates(trunk, se_reduction)
    layout = OutputLayout(num_classes, outputs)
    if not attention:
        linear = LinearHead(trunk.num_features, layout)
        return RefinedCNN(stem, trunk, linear, layout, dropout=dropout)
    listed = [math.inf if value == "max" else value for value in temperatures]
    head = MultiAttentionHead(
        trunk.num_features, layout.rows, listed or default_temperatures(heads), lam, normalise
    )
    lesions = None
    if lesion_maps:
        lesions = nn.Conv2d(trunk.num_features, len(LESIONS), 1)
        assert lesions.bias is not None
        nn.init.constant_(lesions.bias, _RARE)
    return RefinedCNN(stem, trunk, head, layout, class_maps, dropout, lesions)
