"""Learning rates over time, as shares of the highest."""

import math

WARM_UP_EPOCHS = 0.5


def warm_cosine(epoch: float, epochs: int) -> float:
    return min(0.05 + epoch / WARM_UP_EPOCHS, (1 + math.cos(math.pi * epoch / epochs)) / 2)
