"""Squeeze-and-excitation, after Hu, Shen and Sun (CVPR 2018)."""

from torch import Tensor, nn

from retigrade.networks.layers.pooling import global_average

_MIN_HIDDEN = 8


class SqueezeExcite(nn.Module):
    """Scales each channel by a gate computed from the channels' means.

    With `start_as_identity` the gate is doubled and starts at 1, to spare pretrained features.
    """

    def __init__(
        self,
        channels: int,
        reduction: int = 16,
        dropout: float = 0.0,
        start_as_identity: bool = False,
    ) -> None:
        super().__init__()
        hidden = max(channels // reduction, _MIN_HIDDEN)
        self.squeeze = nn.Conv2d(channels, hidden, 1)
        self.dropout = nn.Dropout(dropout)
        self.excite = nn.Conv2d(hidden, channels, 1)
        self.ceiling = 2 if start_as_identity else 1
        if start_as_identity:
            for parameter in self.excite.parameters():
                nn.init.zeros_(parameter)

    def gate(self, features: Tensor) -> Tensor:
        hidden = self.dropout(self.squeeze(global_average(features)).relu())
        excited: Tensor = self.excite(hidden)
        return (self.ceiling * excited.float().sigmoid()).to(features.dtype)

    def forward(self, features: Tensor) -> Tensor:
        return features * self.gate(features)
