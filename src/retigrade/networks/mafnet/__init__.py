"""MAFNet, of Sun et al., Scientific Reports 15:32280 (2025). Every size is a reconstruction."""

from retigrade.networks.mafnet.model import MAFNet, mafnet

__all__ = ["MAFNet", "mafnet"]
