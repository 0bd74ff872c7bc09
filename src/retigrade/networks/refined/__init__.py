"""The refined CNN of Wang et al., Scientific Reports 15:29266 (2025)."""

from retigrade.networks.refined.model import RefinedCNN, refined
from retigrade.networks.refined.multi_attention import MultiAttentionHead

__all__ = ["MultiAttentionHead", "RefinedCNN", "refined"]
