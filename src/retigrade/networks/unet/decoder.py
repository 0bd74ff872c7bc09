"""From an encoder's maps back to the picture's size."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional

from retigrade.networks.layers.mask_logits import mask_logits


def _convolve(inputs: int, outputs: int, kernel: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Rise(nn.Module):
    """Doubles a map's size and joins a skip. Adding costs half as much as concatenating."""

    def __init__(self, coarse: int, skip: int, width: int) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(coarse, width, 1)
        self.skip = _convolve(skip, width, 1)
        self.mix = nn.Sequential(_convolve(width, width, 3), _convolve(width, width, 3))

    def forward(self, coarse: Tensor, skip: Tensor) -> Tensor:
        enlarged = functional.interpolate(self.narrow(coarse), scale_factor=2)
        mixed: Tensor = self.mix(enlarged + self.skip(skip))
        return mixed


class Decoder(nn.Module):
    """The last step to full size is a pixel shuffle (Shi et al. 2016), so nothing runs there."""

    def __init__(self, channels: Sequence[int], first_stride: int, width: int, masks: int) -> None:
        super().__init__()
        widths = [width * 2 ** min(level, 2) for level in range(len(channels) - 1)]
        below = [*widths[1:], channels[-1]]
        self.rises = nn.ModuleList(map(Rise, below, channels, widths))
        self.logits = mask_logits(width, masks * first_stride**2, 3)
        self.shuffle = nn.PixelShuffle(first_stride)

    def forward(self, maps: Sequence[Tensor]) -> Tensor:
        *skips, features = maps
        for rise, skip in zip(reversed(self.rises), reversed(skips), strict=True):
            features = rise(features, skip)
        logits: Tensor = self.shuffle(self.logits(features))
        return logits
