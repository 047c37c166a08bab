"""Frontal mapping (DREAM; Cao et al., 2018): `f + gate(yaw) * R(f)`."""

import numpy as np

from mien.core.arrays import Floats, unit
from mien.models.runtime import Network

HALF_OPEN_DEGREES, SLOPE = 45, 10
LEAST_GATE = 0.01  # below it, at about 25 degrees, a vector is left exactly as it is


def gate(yaws: Floats) -> Floats:
    opening: Floats = 1 / (1 + np.exp(SLOPE * (1 - abs(yaws) / HALF_OPEN_DEGREES)))
    return opening.astype(np.float32)


def to_frontal(residual: Network, vectors: Floats, yaws: Floats) -> Floats:
    gates, mapped = gate(yaws), vectors.copy()
    if (turned := gates >= LEAST_GATE).any():
        shifts = residual(vectors[turned, None, None])
        mapped[turned] = unit(vectors[turned] + gates[turned, None] * shifts)
    return mapped
