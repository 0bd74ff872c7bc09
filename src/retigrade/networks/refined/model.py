"""A timm backbone under the multi-attention head."""

from typing import Annotated

from pydantic import Field, PositiveInt
from torch import Tensor, nn

from retigrade.grades import GRADE_COUNT
from retigrade.networks.network import Network, Outputs, create_backbone
from retigrade.networks.refined.multi_attention import MultiAttentionHead, default_temperatures


class RefinedCNN(Network):
    """The head's last two rows are the severity score and macular oedema.

    Severity is thus scored at each position, which gives the heat map with no second pass.
    """

    def __init__(self, backbone: nn.Module, head: MultiAttentionHead) -> None:
        super().__init__()
        self.backbone = backbone
        self.head = head

    def forward_head(self, features: Tensor) -> Outputs:
        scores = self.head.position_scores(features)
        pooled = self.head.pool(scores)
        return {
            "logits": pooled[:, :-2],
            "score": pooled[:, -2],
            "dme": pooled[:, -1],
            "heat_map": scores[:, :, -2].sum(1),
        }


def refined(
    backbone: str = "mobilenetv3_large_100.ra_in1k",
    pretrained: bool = False,
    num_classes: PositiveInt = GRADE_COUNT,
    heads: PositiveInt = 5,
    lam: Annotated[float, Field(ge=0, le=1)] = 0.2,
    normalise: bool = False,
) -> RefinedCNN:
    trunk = create_backbone(backbone, pretrained)
    temperatures = default_temperatures(heads)
    return RefinedCNN(
        trunk, MultiAttentionHead(trunk.num_features, num_classes + 2, temperatures, lam, normalise)
    )
