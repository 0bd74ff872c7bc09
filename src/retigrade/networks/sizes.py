"""Refuse a picture that a network's strides do not divide."""

from torch import Tensor

from retigrade.errors import RetigradeError


def require_multiple(images: Tensor, step: int, what: str) -> None:
    for side in images.shape[2:]:
        if side % step:
            nearest = max(round(side / step), 1) * step
            raise RetigradeError(
                f"{what} needs a size that {step} divides: use {nearest} px, not {side}"
            )
