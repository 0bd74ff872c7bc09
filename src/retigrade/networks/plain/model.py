"""A timm backbone, pooling, and linear outputs."""

from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn

from retigrade.grades import GRADE_COUNT
from retigrade.networks.backbones import create_backbone
from retigrade.networks.layers.linear_head import LinearHead
from retigrade.networks.layers.pooling import global_average
from retigrade.networks.network import Network
from retigrade.networks.options import DropRate
from retigrade.networks.outputs import GRADING_OUTPUTS, OutputLayout, OutputNames, Outputs


class Plain(Network):
    def __init__(self, backbone: nn.Module, head: LinearHead) -> None:
        super().__init__()
        self.backbone = backbone
        self.head = head

    def forward_head(self, features: Tensor) -> Outputs:
        pooled = self.backbone.pooled_norm(global_average(features))
        return self.head.layout.split(self.head(pooled))


def plain(
    backbone: str = "mobilenetv3_large_100.ra_in1k",
    pretrained: bool = False,
    num_classes: PositiveInt = GRADE_COUNT,
    outputs: OutputNames = GRADING_OUTPUTS,
    hidden: NonNegativeInt = 0,
    dropout: DropRate = 0.0,
    drop_path: DropRate = 0.0,
) -> Plain:
    trunk = create_backbone(backbone, pretrained, drop_path)
    layout = OutputLayout(num_classes, outputs)
    return Plain(trunk, LinearHead(trunk.num_features, layout, hidden, dropout))
