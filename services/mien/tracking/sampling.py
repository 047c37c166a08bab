"""Which of a track's crops are worth embedding."""

import math

from mien.core.arrays import Floats
from mien.core.faces import USABLE_QUALITY

# How long after the last sample each reason counts.
DOUBT_SECONDS = 0.2
BETTER_SECONDS = 0.4
DRIFT_SECONDS = 1.0
SECOND_LOOK_SECONDS = 0.5
RECHECK_SECONDS = 2.0
BETTER_BY = 0.25
DRIFTED_LIKENESS = 0.6  # to the last sample: a slow change, such as a dissolve, ends up here


class Sampler:
    """Asks for a crop at first sight, after a doubt, when a better one comes, and now and then."""

    def __init__(self) -> None:
        self._last_time = -math.inf
        self._last_look: Floats | None = None
        self._best_quality = 0.0
        self._interval = SECOND_LOOK_SECONDS
        self._in_doubt = False

    def doubt(self) -> None:
        self._in_doubt = True

    def take(self, time: float, quality: float, look: Floats) -> bool:
        """Whether to embed this crop. If so, it counts as taken."""
        if quality < USABLE_QUALITY or not self._wants(time - self._last_time, quality, look):
            return False
        if self._last_look is not None:
            self._interval = RECHECK_SECONDS
        self._last_time, self._last_look, self._in_doubt = time, look, False
        self._best_quality = max(self._best_quality, quality)
        return True

    def _wants(self, waited: float, quality: float, look: Floats) -> bool:
        if self._last_look is None:
            return True
        if self._in_doubt:
            return waited >= DOUBT_SECONDS
        if waited >= BETTER_SECONDS and quality >= self._best_quality + BETTER_BY:
            return True
        if waited >= DRIFT_SECONDS and look @ self._last_look < DRIFTED_LIKENESS:
            return True
        # A recheck that is due holds out a little for a crop nearly as good as the best.
        return waited >= self._interval * (1 if quality >= 0.8 * self._best_quality else 1.4)
