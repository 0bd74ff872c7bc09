"""A light U-Net on a pretrained encoder, for masks."""

from retigrade.networks.unet.model import UNet, unet

__all__ = ["UNet", "unet"]
