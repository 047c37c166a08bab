"""Strangers: fitting the threshold on one half of a set's people, and testing it on the other."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from mien.core.calibration import Calibration
from mien.core.errors import DatasetError, MienError
from mien.core.results import Face, Result
from mien.evaluation.report import Plot, Progress, Report, no_progress
from mien.evaluation.subjects import SubjectEmbedder, most_central
from mien.media.photos import read_photo
from mien.pipeline import Mien

People: TypeAlias = Mapping[str, Sequence[Path]]
Probe: TypeAlias = tuple[str | None, Path]
"""The right answer, and a photo."""

FEWEST_PAIRS = 10_000
CHECK_RATE = 1e-3
MOST_PHOTOS = 8_000  # 32 million pairs


def halves(people: People) -> tuple[People, People]:
    """The people to calibrate on, and the people to report on."""
    names = sorted(name for name, photos in people.items() if photos)
    return {name: people[name] for name in names[0::2]}, {
        name: people[name] for name in names[1::2]
    }


def calibrate(people: People, subjects: SubjectEmbedder) -> Report:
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


def split_for_search(people: People, enrolled: int) -> tuple[People, list[Probe]]:
    """One photo each of the people to enrol, and every other photo with its right answer."""
    if not 0 < enrolled < len(people):
        raise DatasetError(f"of these {len(people)} people, some must be enrolled and some not")
    names = random.Random(0).sample(sorted(people), len(people))
    chosen = set(sorted(names, key=lambda name: len(people[name]) < 2)[:enrolled])
    probes = [
        (name if name in chosen else None, path)
        for name in names
        for path in people[name][name in chosen :]
    ]
    return {name: people[name][:1] for name in names if name in chosen}, probes


def evaluate_search(
    people: People, enrolled: int, mien: Mien, progress: Progress = no_progress
) -> Report:
    return search("strangers", *split_for_search(people, enrolled), mien, progress)


def search(
    name: str, references: People, probes: Sequence[Probe], mien: Mien, progress: Progress
) -> Report:
    """Enrol into an empty gallery and search it, as a user would. A refusal counts as a miss."""
    outcomes = progress(mien.enroll_each(references), len(references))
    refused = sum(isinstance(outcome, MienError) for outcome in outcomes)
    results = progress(mien.analyze(*(path for _, path in probes)), len(probes))
    faces = [_central_face(result) for result in results]
    answers = [face.person if face else None for face in faces]

    truths = [truth for truth, _ in probes]
    similarities = np.array([(face and face.similarity) or 0 for face in faces])
    strangers = np.array([truth is None for truth in truths])
    thresholds = np.linspace(0.2, 0.8, 121)
    above = similarities >= thresholds[:, None]
    curves = {
        label: (thresholds, above[:, group].mean(axis=1))
        for label, group in (("enrolled people", ~strangers), ("strangers", strangers))
        if group.any()
    }
    plot = Plot("similarity", "similarity to the nearest enrolled face", "share above it", curves)
    figures = {"enrolled": len(references), "refused": refused, **search_rates(truths, answers)}
    return Report(name, figures, [plot])


def search_rates(truths: Sequence[str | None], answers: Sequence[str | None]) -> dict[str, float]:
    counts = Counter(
        (truth is None, "none" if answer is None else "right" if answer == truth else "wrong")
        for truth, answer in zip(truths, answers, strict=True)
    )
    strangers = truths.count(None)
    known = len(truths) - strangers
    return {
        "photos_of_strangers": strangers,
        "strangers_named": counts[True, "wrong"] / strangers,
        "photos_of_enrolled": known,
        "enrolled_named_right": counts[False, "right"] / max(known, 1),
        "enrolled_named_wrong": counts[False, "wrong"] / max(known, 1),
    }


def _central_face(result: Result) -> Face | None:
    if len(result.faces) < 2:
        return next(iter(result.faces), None)
    boxes = np.array([face.box for face in result.faces])
    return result.faces[most_central(boxes, read_photo(result.source).box)]
