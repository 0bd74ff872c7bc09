"""Area IT: merge the earlier areas, widen the view, and come back up through skips."""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from retigrade.networks.layers.mask_logits import mask_logits
from retigrade.networks.vcanet.blocks import Blocks

_DILATIONS = (1, 1, 2, 2)


class IT(nn.Module):
    """Gives a map of V1's shape. `widths` are the channels of V1, V2 and V4."""

    def __init__(self, widths: tuple[int, int, int], depth: int, blocks: Blocks) -> None:
        super().__init__()
        (v1, v2, v4), width = widths, blocks.width(128)
        self.from_v1 = blocks.conv(v1, width, 7, stride=4)
        self.from_v2 = blocks.conv(v2, width, 5, stride=2)
        self.from_v4 = blocks.conv(v4, width, 3)
        self.merge = blocks.conv(2 * width, width, 1)
        self.further_v4 = blocks.conv(width, width, 3, dilation=2)
        with_relu = replace(blocks, activation="relu")
        self.bottleneck = nn.Sequential(
            *(
                with_relu.conv(width if index else 2 * width, width, 7, dilation=dilation)
                for index, dilation in enumerate(_DILATIONS[:depth])
            )
        )
        self.up_to_v2 = blocks.conv(width + v2, width, 3)
        self.up_to_v1 = blocks.conv(width + v1, v1, 3)

    def forward(self, v1: Tensor, v2: Tensor, v4: Tensor) -> Tensor:
        late = self.from_v4(v4)
        merged = self.merge(torch.cat([self.from_v1(v1) + self.from_v2(v2), late], dim=1))
        features: Tensor = self.bottleneck(torch.cat([merged, self.further_v4(late)], dim=1))
        for block, skip in ((self.up_to_v2, v2), (self.up_to_v1, v1)):
            enlarged = functional.interpolate(features, scale_factor=2, mode="bilinear")
            features = block(torch.cat([enlarged, skip], dim=1))
        return features


def mask_decoder(inputs: int, masks: int, blocks: Blocks) -> nn.Module:
    """IT's last two upsampling blocks, which give logits at the picture's own size."""
    first, second = blocks.width(32), blocks.width(16)
    return nn.Sequential(
        nn.Upsample(scale_factor=2, mode="bilinear"),
        blocks.conv(inputs, first, 3),
        nn.Upsample(scale_factor=2, mode="bilinear"),
        blocks.conv(first, second, 3),
        mask_logits(second, masks, 1),
    )
