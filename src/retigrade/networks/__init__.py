"""Plain torch modules, by name."""

from retigrade.networks.network import Network, Outputs
from retigrade.networks.registry import create_network

__all__ = ["Network", "Outputs", "create_network"]
