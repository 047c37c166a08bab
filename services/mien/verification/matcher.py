"""Deciding who a face is, at a false-match rate that the user sets."""

from collections.abc import Sequence
from dataclasses import dataclass

from mien.core.arrays import Floats
from mien.core.calibration import Calibration
from mien.core.results import Match, Status, Verdict
from mien.verification.search import GallerySearch

# A small gallery is a family or an office, whose visitors resemble its members more than random
# people do, so it earns no looser threshold than this many photos would.
FEWEST_COMPARISONS = 10
CLEAR_LEAD = 0.04  # over a second person who also passes the threshold
BENEFIT_OF_DOUBT = 0.05


@dataclass(frozen=True)
class Thresholds:
    calibration: Calibration
    false_match_rate: float

    def among(self, photos: int, share: float = 1) -> float:
        """Each enrolled photo is one more chance for a stranger, so they divide the rate."""
        rate = self.false_match_rate * share / max(photos, FEWEST_COMPARISONS)
        return self.calibration.threshold(rate)

    def verify(self, embedding: Floats, references: Floats) -> Verdict:
        """Whether a face shows the person in the reference photos."""
        similarity = min(float((references @ embedding).max()), 1.0)
        threshold = self.among(len(references))
        return Verdict(similarity >= threshold, similarity, threshold)


class GalleryMatcher:
    def __init__(self, search: GallerySearch, thresholds: Thresholds) -> None:
        self.search = search
        self.thresholds = thresholds

    def identify(
        self, embedding: Floats, *, share: float = 1, presumed: str | None = None
    ) -> Match:
        return self.decide(self.search.nearest(embedding), share, presumed)

    def decide(
        self, neighbours: Sequence[tuple[str, float]], share: float = 1, presumed: str | None = None
    ) -> Match:
        """The verdict on the nearest people and their similarities, best first."""
        if not neighbours:
            return Match(Status.STRANGER)
        (person, similarity), *others = neighbours
        threshold = self.thresholds.among(len(self.search), share)
        if similarity < threshold - BENEFIT_OF_DOUBT * (person == presumed):
            return Match(Status.STRANGER, None, similarity, threshold)
        if others and others[0][1] >= max(threshold, similarity - CLEAR_LEAD):
            return Match(Status.UNDECIDED, None, similarity, threshold)
        return Match(Status.KNOWN, person, similarity, threshold)

    def threshold(self, rate: float) -> float:
        return self.thresholds.calibration.threshold(rate)

    def revision(self) -> int:
        return self.search.refresh()
