"""VCANet, a network laid out like the visual cortex. Most widths and wiring are reconstructed."""

from retigrade.networks.vcanet.autoencoder import SparseAutoencoder
from retigrade.networks.vcanet.model import VCANet, vcanet

__all__ = ["SparseAutoencoder", "VCANet", "vcanet"]
