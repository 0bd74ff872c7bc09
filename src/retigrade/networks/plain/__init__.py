"""A bare backbone: the control for each published method."""

from retigrade.networks.plain.model import Plain, plain

__all__ = ["Plain", "plain"]
