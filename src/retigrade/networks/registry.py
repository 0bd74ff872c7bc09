"""A network by name."""

import inspect
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError, validate_call

from retigrade.errors import RetigradeError, describe_invalid
from retigrade.networks.mafnet import mafnet
from retigrade.networks.network import Network
from retigrade.networks.plain import plain
from retigrade.networks.refined import refined
from retigrade.networks.unet import unet
from retigrade.networks.vcanet import vcanet

_BUILDERS: dict[str, Callable[..., Network]] = {
    "plain": plain,
    "refined": refined,
    "mafnet": mafnet,
    "vcanet": vcanet,
    "unet": unet,
}


def create_network(name: str, **options: Any) -> Network:
    """Build a `torch.nn.Module`. Nothing is downloaded unless `pretrained=True` is an option."""
    try:
        return validate_call(_builder(name))(**options)
    except ValidationError as error:
        raise RetigradeError(f"network {name}: {describe_invalid(error)}") from error


def full_options(name: str, **options: Any) -> dict[str, Any]:
    """The given options, and the default of every other."""
    parameters = inspect.signature(_builder(name)).parameters
    return {key: parameter.default for key, parameter in parameters.items()} | options


def control_options(name: str, **options: Any) -> dict[str, Any]:
    """The arguments of `create_network` for this network's bare backbone, with the same outputs."""
    shared, own = full_options("plain"), full_options(name, **options)
    return {"name": "plain"} | {key: value for key, value in own.items() if key in shared}


def _builder(name: str) -> Callable[..., Network]:
    if name not in _BUILDERS:
        raise RetigradeError(f"no network is called {name!r}; there are: {', '.join(_BUILDERS)}")
    return _BUILDERS[name]
