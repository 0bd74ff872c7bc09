"""Area V2: a path each for orientation, spatial frequency, colour and texture."""

from torch import nn

from retigrade.networks.vcanet.blocks import Blocks, SideBySide


class V2(nn.Sequential):
    """Halves the map's size."""

    def __init__(self, inputs: int, outputs: int, blocks: Blocks) -> None:
        path = blocks.width(32)
        orientation = blocks.conv(inputs, path, (1, 7)), blocks.conv(path, path, (7, 1))
        frequency = blocks.conv(inputs, path, 3, dilation=2)
        colour = blocks.conv(inputs, path, 1)
        texture = blocks.conv(inputs, path, 3), blocks.conv(path, path, 3)
        super().__init__(
            SideBySide(nn.Sequential(*orientation), frequency, colour, nn.Sequential(*texture)),
            blocks.conv(4 * path, outputs, 3, stride=2),
        )
