"""Naming profiles from one frontal photo, on the people of CFP whom no shipped weights saw."""

from pathlib import Path

from mien.core.errors import DatasetError
from mien.evaluation.open_set import Probe, search
from mien.evaluation.progress import Progress, no_progress
from mien.evaluation.report import Report
from mien.media.sources import photos_by_person
from mien.pipeline import Mien

ENROLLED, STRANGERS = slice(400, 500), slice(350, 400)


def evaluate_side_views(root: Path, mien: Mien, progress: Progress = no_progress) -> Report:
    """The profiles of people 351 to 400 are the strangers."""
    people = photos_by_person(root / "Data/Images")
    if len(names := list(people)) < ENROLLED.stop:
        raise DatasetError(f"{root}: CFP has 500 people, and there are {len(names)}")

    def views(name: str, kind: str) -> list[Path]:
        return [path for path in people[name] if path.parent.name.lower() == kind]

    references = {name: views(name, "frontal")[:1] for name in names[ENROLLED]}
    probes: list[Probe] = [
        (name if name in references else None, path)
        for name in names[STRANGERS] + names[ENROLLED]
        for path in views(name, "profile")
    ]
    return search("side-views", references, probes, mien, progress)
