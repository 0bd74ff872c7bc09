"""Area V4: a wider convolution, then attention to channels and to positions."""

from torch import Tensor, nn

from retigrade.networks.layers.squeeze_excite import SqueezeExcite
from retigrade.networks.vcanet.blocks import Blocks


class V4(nn.Module):
    """Halves the map's size."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int, attention_dropout: float, blocks: Blocks
    ) -> None:
        super().__init__()
        self.conv = blocks.conv(inputs, outputs, kernel, stride=2)
        self.channel_attention = SqueezeExcite(outputs, dropout=attention_dropout)
        self.spatial_gate = nn.Sequential(nn.Conv2d(outputs, 1, 1), nn.Sigmoid())

    def forward(self, features: Tensor) -> Tensor:
        attended = self.channel_attention(self.conv(features))
        gated: Tensor = attended * self.spatial_gate(attended)
        return gated
