"""Screen colour fundus photographs for diabetic retinopathy, offline."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from retigrade.errors import RetigradeError as RetigradeError
    from retigrade.networks import create_network as create_network
    from retigrade.screening.cases import Case as Case
    from retigrade.screening.finding import Finding as Finding
    from retigrade.screening.screener import Screener as Screener
    from retigrade.screening.screener import Screening as Screening
    from retigrade.screening.screener import screen as screen
    from retigrade.segmentation.segmenter import Segmentation as Segmentation
    from retigrade.segmentation.segmenter import Segmenter as Segmenter

__version__ = "0.3.0"

# Imported on first use, so that the command starts quickly and PyTorch stays optional.
_HOMES = {
    "Case": "screening.cases",
    "Finding": "screening.finding",
    "RetigradeError": "errors",
    "Screener": "screening.screener",
    "Screening": "screening.screener",
    "Segmentation": "segmentation.segmenter",
    "Segmenter": "segmentation.segmenter",
    "create_network": "networks",
    "screen": "screening.screener",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'retigrade' has no attribute {name!r}")
    return getattr(import_module(f"retigrade.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
