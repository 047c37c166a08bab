"""Taking in another embedder. It is registered only with a calibration, and only if it works."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mien.core.errors import DatasetError, ModelError
from mien.core.faces import CROP_SIDE
from mien.embedding.embedder import FaceEmbedder
from mien.evaluation.open_set import calibrate
from mien.evaluation.pairs import lfw_people_folder
from mien.evaluation.report import Progress, Report, no_progress
from mien.evaluation.subjects import SubjectEmbedder
from mien.media.sources import photos_by_person
from mien.models.foreign import prepare_foreign
from mien.models.runtime import Runtime
from mien.models.trained import AddedEmbedder, Card, TrainedModel
from mien.pipeline import Mien

FEWEST_SECOND_PHOTOS = 20
LEAST_ACCEPTED = 0.5
DIMENSIONS = range(32, 4097, 4)  # the index packs four numbers in a byte


def add_embedder(mien: Mien, file: Path, folder: Path, progress: Progress = no_progress) -> Report:
    """Calibrate an ONNX file on a folder of people, and register it under the report's name."""
    people = photos_by_person(lfw_people_folder(folder))
    if sum(len(photos) > 1 for photos in people.values()) < FEWEST_SECOND_PHOTOS:
        raise DatasetError(
            f"{folder}: it takes {FEWEST_SECOND_PHOTOS} people with two photos or more"
        )
    data = f"{folder.resolve().name}, {len(people):,} people"
    card, onnx = Card(file.name, {}, data, None, "", False), prepare_foreign(file)
    card = replace(
        card, dimensions=_dimensions_of(TrainedModel(str(file), card, onnx), mien.runtime)
    )
    embedder = FaceEmbedder(AddedEmbedder(str(file), card, onnx), mien.runtime)
    report = calibrate(people, SubjectEmbedder(mien.detector(), embedder, progress))
    if (accepted := report.figures.get("same_person_accepted", 0)) < LEAST_ACCEPTED:
        raise ModelError(
            f"{file} recognised only {accepted:.0%} of the pairs that show one person. It must "
            "take RGB faces on ArcFace's template, and each folder must hold one person."
        )
    calibration = {name: report.figures[name] for name in ("centre", "spread")}
    card = replace(card, score=round(accepted, 4), calibration=calibration)
    return replace(report, name=mien.shelf.add(card, onnx))


def _dimensions_of(model: TrainedModel, runtime: Runtime) -> int:
    needs = f"{model.name} must turn a {CROP_SIDE}x{CROP_SIDE} RGB face into one vector"
    try:
        vector = runtime.load(model)(np.full((1, CROP_SIDE, CROP_SIDE, 3), 128, np.uint8))
    except Exception as error:  # onnxruntime's errors share no base class
        raise ModelError(f"{needs}: {error.__cause__ or error}") from error
    if vector.ndim != 2 or vector.size not in DIMENSIONS or not np.isfinite(vector).all():
        raise ModelError(f"{needs}, of 32 to 4,096 numbers and a multiple of four")
    return vector.size
