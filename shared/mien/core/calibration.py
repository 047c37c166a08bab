"""How similar two different people can look to an embedder."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from mien.core.arrays import Floats


@dataclass(frozen=True)
class Calibration:
    """A normal curve through the upper tail of `atanh(cosine)` between different people."""

    centre: float
    spread: float

    @staticmethod
    def fit(similarities: Floats) -> "Calibration":
        """Fit the tail, from one pair in a hundred out to where only a hundred pairs are left.

        Rarer pairs are mostly one person under two names.
        """
        rates = np.geomspace(1e-2, min(100 / len(similarities), 1e-3), 20)
        tail = np.arctanh(np.quantile(similarities, 1 - rates).clip(max=0.999))
        spread, centre = np.polyfit([_deviations(rate) for rate in rates], tail, 1)
        return Calibration(round(float(centre), 4), round(float(spread), 4))

    def threshold(self, rate: float) -> float:
        """The cosine that one comparison of two different people exceeds at this rate."""
        return math.tanh(self.centre + self.spread * _deviations(rate))


def _deviations(rate: float) -> float:
    return -NormalDist().inv_cdf(rate)
