"""Which of a track's crops are worth embedding."""

import math

from mien.core.faces import USABLE_QUALITY

# How long after the last sample each reason counts.
DOUBT_SECONDS = 0.2
BETTER_SECONDS = 0.4
SECOND_LOOK_SECONDS = 0.5
# A failed recheck takes the name off a file's earlier frames. A camera's have already gone out.
RECHECK_SECONDS = {"file": 2.0, "live": 1.0}
BETTER_BY = 0.25


class Sampler:
    """Asks for a crop at first sight, after a doubt, when a better one comes, and now and then."""

    def __init__(self, *, live: bool, is_arriving: bool) -> None:
        self._recheck = RECHECK_SECONDS["live" if live else "file"]
        self._interval = 0.0
        self._last_time = -math.inf
        self._last_quality = 0.0
        self._in_doubt = False
        self._is_arriving = is_arriving

    def doubt(self, *, was_hidden: bool) -> None:
        self._in_doubt = True
        self._is_arriving |= was_hidden

    def take(self, time: float, quality: float) -> bool:
        """Whether to embed this crop. If so, it counts as taken."""
        if quality < USABLE_QUALITY or not self._wants(time - self._last_time, quality):
            return False
        # The first crop of a face that comes into view often shows only part of it.
        self._interval = SECOND_LOOK_SECONDS if self._is_arriving else self._recheck
        self._last_time, self._in_doubt, self._is_arriving = time, False, False
        self._last_quality = quality
        return True

    def _wants(self, waited: float, quality: float) -> bool:
        if self._in_doubt:
            return waited >= DOUBT_SECONDS
        if waited >= BETTER_SECONDS and quality >= self._last_quality + BETTER_BY:
            return True
        # A recheck that is due holds out a little for a crop nearly as good as the last.
        return waited >= self._interval * (1 if quality >= 0.8 * self._last_quality else 1.4)
