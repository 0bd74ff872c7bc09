"""Global average pooling."""

from torch import Tensor
from torch.nn import functional


def global_average(features: Tensor) -> Tensor:
    """[B, C, 1, 1]. The gradient of `mean` would come channels-first, and slow what it meets."""
    return functional.avg_pool2d(features, features.shape[2:])
