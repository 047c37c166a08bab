"""What the crops of one person in one track add up to."""

import numpy as np

from mien.core.arrays import Floats, unit
from mien.core.results import UNDECIDED, Match
from mien.core.stages import Matcher

BEST_CROPS = 5
# How rarely a different person may pass for this one. After a doubt, a crop has to prove it.
# In an unbroken track it only has to be plausible, and a poor crop is expected to fit poorly.
# The rates look severe because people filmed in one light are more alike than in a calibration.
RATE_AFTER_DOUBT = 1e-6
RATE_FOR_POOR_CROPS, RATE_FOR_GOOD_CROPS = 0.3, 1e-6


class Identity:
    """The best few embeddings of a face, fused and tested against the gallery."""

    def __init__(self, matcher: Matcher) -> None:
        self.match: Match = UNDECIDED
        self._matcher = matcher
        self._best: list[tuple[float, Floats]] = []
        self._fused: Floats | None = None
        self._tests = 0

    @property
    def has_evidence(self) -> bool:
        return self._fused is not None

    @property
    def is_near_miss(self) -> bool:
        """Whether more crops than the tracker asks for may yet give a name."""
        return (
            self.match.person is None
            and self.match.is_close_call
            and len(self._best) < BEST_CROPS - 1
        )

    def admits(self, embedding: Floats, quality: float, *, doubted: bool) -> bool:
        """Whether a new crop shows this same person."""
        if self._fused is None:
            return True
        if self.match.person is not None:
            alone = self._matcher.identify(embedding, share=self._share).person
            if alone is not None:
                return alone == self.match.person
        poorer = min(quality, self._best[0][0])
        routine = RATE_FOR_POOR_CROPS ** (1 - poorer) * RATE_FOR_GOOD_CROPS**poorer
        needed = self._matcher.threshold(RATE_AFTER_DOUBT if doubted else routine)
        return float(embedding @ self._fused) >= needed

    def has_name_of(self, other: "Identity") -> bool:
        return self.match.person is not None and self.match.person == other.match.person

    def looks_like(self, other: "Identity") -> bool:
        if self._fused is None or other._fused is None:
            return False
        if self.match.person and other.match.person:
            return self.has_name_of(other)
        return float(self._fused @ other._fused) >= self._matcher.threshold(RATE_AFTER_DOUBT)

    def add(self, embedding: Floats, quality: float) -> None:
        if len(self._best) == BEST_CROPS and quality < self._best[-1][0]:
            return
        self._best = sorted([(quality, embedding), *self._best], key=lambda crop: -crop[0])
        del self._best[BEST_CROPS:]
        qualities, embeddings = zip(*self._best, strict=True)
        self._fused = unit(np.array(qualities, np.float32) @ np.array(embeddings))
        self._tests += 1
        self.decide()

    def decide(self) -> None:
        if self._fused is not None:
            self.match = self._matcher.identify(
                self._fused, share=self._share, presumed=self.match.person
            )

    @property
    def _share(self) -> float:
        """The part of the false-match rate that this test may spend.

        The shares 1/2, 1/6, 1/12... sum to one, however often a track is tested. A test counts
        as new once the crops could all have been replaced; until then it shares most of them.
        """
        round_number = 1 + self._tests // BEST_CROPS
        return 1 / (round_number * (round_number + 1))
