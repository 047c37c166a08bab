"""Fitting an embedder's threshold to the pairs of different people in a set."""

import random

import numpy as np

from mien.core.calibration import Calibration
from mien.core.errors import DatasetError
from mien.evaluation.folders import PhotosByPerson
from mien.evaluation.report import Plot, Report
from mien.evaluation.subjects import SubjectEmbedder

FEWEST_PAIRS = 10_000
CHECK_RATE = 1e-3
MOST_PHOTOS = 8_000  # 32 million pairs


def calibrate(people: PhotosByPerson, subjects: SubjectEmbedder) -> Report:
    photos = [(owner, path) for owner, paths in enumerate(people.values()) for path in paths]
    if len(photos) > MOST_PHOTOS:
        photos = random.Random(0).sample(photos, MOST_PHOTOS)
    vectors = subjects.embed([path for _, path in photos])
    found = vectors.any(axis=1)
    vectors, owners = vectors[found], np.array([owner for owner, _ in photos])[found]
    every_pair = vectors @ vectors.T
    similarities = every_pair[owners[:, None] < owners]
    if len(similarities) < FEWEST_PAIRS:
        raise DatasetError(
            f"a calibration needs {FEWEST_PAIRS:,} pairs of different people, or about 150 people; "
            f"there are {len(similarities):,}"
        )
    calibration = Calibration.fit(similarities)
    rates = np.geomspace(1 / len(similarities), 0.1, 60)
    curves = {
        "measured": (rates, np.quantile(similarities, 1 - rates)),
        "fitted": (rates, np.array([calibration.threshold(rate) for rate in rates])),
    }
    figures = {"people": len(people), "pairs": len(similarities), **vars(calibration)}
    if len(alike := every_pair[np.triu(owners[:, None] == owners, 1)]):
        figures["same_person_accepted"] = float((alike >= calibration.threshold(CHECK_RATE)).mean())
    plot = Plot("tail", "share of pairs of different people", "similarity", curves, log_x=True)
    return Report("calibration", figures, [plot])
