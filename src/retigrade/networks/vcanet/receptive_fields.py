"""Gabor filters drawn from measurements of primate V1, as in Dapello et al.'s VOneNet (2020).

Orientation and frequency are from De Valois et al. (1982), envelopes from Ringach (2002).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

Values = NDArray[np.float64]

KERNEL_SIZE = 25
PIXELS_PER_DEGREE = 28

_ORIENTATION_EDGES = np.radians([-22.5, 22.5, 67.5, 112.5, 157.5])
_ORIENTATION_COUNTS = (66, 49, 77, 54)
_LOG_FREQUENCY_EDGES = np.log([0.5, 0.7, 1, 1.4, 2, 2.8, 4, 5.6])  # cycles per degree
_FREQUENCY_COUNTS = (4, 4, 8, 25, 32, 26, 28)
_LOG_ENVELOPE_EDGES = np.linspace(np.log(0.1), np.log(1.585), 6)
# Rows: the width across the stripes, whose top bin is empty. Columns: the length along them.
_ENVELOPE_COUNTS = np.array([(2, 0, 1, 0, 0), (8, 9, 4, 1, 0), (1, 2, 19, 17, 3), (0, 0, 1, 7, 4)])
_WIDTH_FREQUENCY_CORRELATION = 0.75


@dataclass(frozen=True)
class ReceptiveFields:
    """One entry a filter."""

    orientation: Values
    frequency: Values
    """In cycles per pixel."""
    width: Values
    length: Values
    """The envelope's standard deviations across and along the stripes, in cycles."""
    phase: Values
    colour: NDArray[np.int64]

    def kernels(self, phase_shift: float = 0.0) -> Values:
        """[filters, 25, 25]."""
        y, x = np.mgrid[:KERNEL_SIZE, :KERNEL_SIZE][..., None] - KERNEL_SIZE // 2
        cosine, sine = np.cos(self.orientation), np.sin(self.orientation)
        across, along = x * cosine + y * sine, y * cosine - x * sine
        width, length = self.width / self.frequency, self.length / self.frequency
        envelope = np.exp(-((across / width) ** 2 + (along / length) ** 2) / 2)
        stripes = np.cos(2 * np.pi * self.frequency * across + self.phase + phase_shift)
        return np.asarray(envelope * stripes / (2 * np.pi * width * length)).transpose(2, 0, 1)


def draw_receptive_fields(count: int, seed: int) -> ReceptiveFields:
    random = np.random.default_rng(seed)
    first, second = random.standard_normal((2, count))
    correlation = _WIDTH_FREQUENCY_CORRELATION
    correlated = correlation * first + np.sqrt(1 - correlation**2) * second
    log_width = _quantile(ndtr(first), _LOG_ENVELOPE_EDGES[:-1], _ENVELOPE_COUNTS.sum(1))
    log_frequency = _quantile(ndtr(correlated), _LOG_FREQUENCY_EDGES, _FREQUENCY_COUNTS)
    rows = _ENVELOPE_COUNTS[np.digitize(log_width, _LOG_ENVELOPE_EDGES[1:-2])]
    log_length = [_quantile(random.random(), _LOG_ENVELOPE_EDGES, row) for row in rows]
    return ReceptiveFields(
        orientation=_quantile(random.random(count), _ORIENTATION_EDGES, _ORIENTATION_COUNTS),
        frequency=np.exp(log_frequency) / PIXELS_PER_DEGREE,
        width=np.exp(log_width),
        length=np.exp(log_length),
        phase=random.uniform(0, 2 * np.pi, count),
        colour=random.integers(3, size=count),
    )


def _quantile(shares: Values | float, edges: Values, counts: ArrayLike) -> Values:
    """Invert a cumulative histogram."""
    cumulative = np.append(0, np.cumsum(counts))
    return np.asarray(np.interp(shares, cumulative / cumulative[-1], edges))
