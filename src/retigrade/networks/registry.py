"""A network by name."""

from collections.abc import Callable
from typing import Any

from pydantic import ValidationError, validate_call

from retigrade.errors import RetigradeError, describe_invalid
from retigrade.networks.network import Network
from retigrade.networks.refined import refined

_BUILDERS: dict[str, Callable[..., Network]] = {"refined": refined}


def create_network(name: str, **options: Any) -> Network:
    """Build a `torch.nn.Module`. Nothing is downloaded unless `pretrained=True` is an option."""
    if name not in _BUILDERS:
        raise RetigradeError(f"no network is called {name!r}; there are: {', '.join(_BUILDERS)}")
    try:
        return validate_call(_BUILDERS[name])(**options)
    except ValidationError as error:
        raise RetigradeError(f"network {name}: {describe_invalid(error)}") from error
