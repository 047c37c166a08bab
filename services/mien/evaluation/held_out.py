"""An embedder on every pair of photos of people whom it has not seen."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from mien.core.arrays import Floats, Integers, Pixels
from mien.core.calibration import Calibration
from mien.core.faces import CROP_SIDE
from mien.evaluation.calibration import FEWEST_PAIRS
from mien.models.registry import SFACE

COMPARED_AT_RATE = 0.01
STRICT_RATE = 1e-5
LEAST_DOUBT = 0.1


def through_a_poor_camera(crop: Pixels, random: np.random.Generator) -> Pixels:
    """Small, dim, noisy and compressed, and then enlarged as alignment would enlarge it."""
    side, light, quality = (
        int(random.integers(24, 48)),
        random.uniform(0.25, 0.7),
        random.integers(30, 70),
    )
    small = cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA)
    dim = (small * light + random.normal(0, 2, small.shape)).clip(0, 255).astype(np.uint8)
    _, jpeg = cv2.imencode(".jpg", dim, (cv2.IMWRITE_JPEG_QUALITY, int(quality)))
    seen = cast(Pixels, cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return cast(Pixels, cv2.resize(seen, (CROP_SIDE, CROP_SIDE)))


def filmed(crops: Pixels, seed: int = 0) -> Pixels:
    random = np.random.default_rng(seed)
    return np.array([through_a_poor_camera(crop, random) for crop in crops])


@dataclass(frozen=True)
class PairScores:
    alike: Floats
    """The similarities of pairs that show one person."""
    owners: Integers
    """Who each of those shows."""
    strangers: Floats

    @staticmethod
    def of(references: Floats, probes: Floats, owners: Integers) -> "PairScores":
        """A row is one photo in both, and is never paired with itself."""
        similarities, same = references @ probes.T, owners[:, None] == owners
        first, second = np.nonzero(same & ~np.eye(len(owners), dtype=bool))
        return PairScores(similarities[first, second], owners[first], similarities[~same])

    @property
    def accuracy(self) -> float:
        """At the threshold where both kinds of mistake are equally common."""
        alike = np.sort(self.alike)
        accepted = 1 - np.sort(self.strangers).searchsorted(alike) / len(self.strangers)
        refused = alike.searchsorted(alike) / len(alike)
        even = abs(accepted - refused).argmin()
        return float(1 - (accepted[even] + refused[even]) / 2)

    def accepted_by_person(self) -> Floats:
        """The share of each person's true pairs that pass when one false pair in 100 does."""
        passed = self.alike > np.quantile(self.strangers, 1 - COMPARED_AT_RATE)
        _, people, pairs = np.unique(self.owners, return_inverse=True, return_counts=True)
        return np.bincount(people, passed) / pairs


def clearly_beats(ours: list[PairScores], theirs: list[PairScores]) -> bool:
    """Over all conditions together, by two standard errors of the gain from person to person."""
    new, old = (np.mean([each.accepted_by_person() for each in s], axis=0) for s in (ours, theirs))
    gains = new - old
    return bool(gains.mean() > 2 * gains.std(ddof=1) / len(gains) ** 0.5)


def cautious_calibration(ours: list[PairScores], sfaces: list[PairScores]) -> Calibration:
    """A few people show little of the tail.

    So SFace's curve is borrowed, moved and widened by as much as these pairs differ from SFace's
    on the same photos, and never eased. The less the two agree on who looks alike, and the fewer
    the people, the wider still. Their own tail counts only if it is stricter yet.
    """
    curves, people = [], len(np.unique(ours[0].owners))
    for conditions in zip(ours, sfaces, strict=True):
        new, known = (np.arctanh(each.strangers.clip(-0.999, 0.999)) for each in conditions)
        centre = SFACE.calibration.centre + max(new.mean() - known.mean(), 0)
        spread = SFACE.calibration.spread * max(new.std() / known.std(), 1)
        agreement = np.corrcoef(new, known)[0, 1] if np.ptp(new) else 0  # it may have collapsed
        spread *= 1 + (1 - agreement) * (LEAST_DOUBT + people**-0.5)
        curves.append(Calibration(round(float(centre), 4), round(float(spread), 4)))
        if len(new) >= 2 * FEWEST_PAIRS:  # each pair is there both ways
            curves.append(Calibration.fit(conditions[0].strangers))
    return max(curves, key=lambda curve: curve.threshold(STRICT_RATE))
