"""Searching a gallery for people who are enrolled, and for strangers."""

import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from mien.core.errors import DatasetError, MienError
from mien.core.results import Face, Result
from mien.evaluation.folders import PhotosByPerson
from mien.evaluation.progress import Progress, no_progress
from mien.evaluation.report import Plot, Report
from mien.evaluation.subjects import most_central
from mien.media.photos import read_photo
from mien.pipeline import Mien

Probe: TypeAlias = tuple[str | None, Path]
"""The right answer, and a photo."""


def halves(people: PhotosByPerson) -> tuple[PhotosByPerson, PhotosByPerson]:
    """The people to calibrate on, and the people to report on."""
    names = sorted(name for name, photos in people.items() if photos)
    fitted, reported = ({name: people[name] for name in names[start::2]} for start in (0, 1))
    return fitted, reported


def split_for_search(people: PhotosByPerson, enrolled: int) -> tuple[PhotosByPerson, list[Probe]]:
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
    people: PhotosByPerson, enrolled: int, mien: Mien, progress: Progress = no_progress
) -> Report:
    return search("strangers", *split_for_search(people, enrolled), mien, progress)


def search(
    name: str, references: PhotosByPerson, probes: Sequence[Probe], mien: Mien, progress: Progress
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
