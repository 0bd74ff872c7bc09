"""Plain torch modules, by name."""

from retigrade.networks.network import Network
from retigrade.networks.outputs import Outputs
from retigrade.networks.registry import control_options, create_network, full_options

__all__ = ["Network", "Outputs", "control_options", "create_network", "full_options"]
