"""Taking in another embedder. It is registered only with a calibration, and only if it works."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mien.core.calibration import Calibration
from mien.core.errors import DatasetError, ModelError
from mien.core.faces import CROP_SIDE
from mien.embedding.embedder import FaceEmbedder
from mien.evaluation.calibration import CHECK_RATE, calibrate
from mien.evaluation.folders import people_in
from mien.evaluation.progress import Progress, no_progress
from mien.evaluation.report import Report
from mien.evaluation.subjects import SubjectEmbedder
from mien.models.foreign import prepare_foreign
from mien.models.registry import SFACE
from mien.models.runtime import Runtime
from mien.models.trained import FRONTAL, AddedEmbedder, Card, TrainedModel
from mien.pipeline import Mien

FEWEST_SECOND_PHOTOS = 20
LEAST_ACCEPTED = 0.5
HIGHEST_THRESHOLD = 0.9
DIMENSIONS = range(32, 4097, 4)  # the index packs four numbers in a byte


def add_embedder(mien: Mien, file: Path, folder: Path, progress: Progress = no_progress) -> Report:
    """Calibrate an ONNX file on a folder of people, and register it under the report's name."""
    people = people_in(folder)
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
    calibration = {name: report.figures[name] for name in ("centre", "spread")}
    check_parts_strangers(str(file), Calibration(**calibration))
    if (accepted := report.figures.get("same_person_accepted", 0)) < LEAST_ACCEPTED:
        raise ModelError(
            f"{file} recognised only {accepted:.0%} of the pairs that show one person. It must "
            "take RGB faces on ArcFace's template, from -1 to 1 unless it scales them itself, and "
            "each folder must hold one person."
        )
    card = replace(card, score=round(accepted, 4), calibration=calibration)
    return replace(report, name=mien.shelf.add(card, onnx))


def try_out(model: TrainedModel, runtime: Runtime) -> None:
    """Refuse an embedder from `mien jobs download` that is not what its card says."""
    embedder = AddedEmbedder(model.name, model.card, model.onnx)
    if model.card.calibration:
        check_parts_strangers(model.name, embedder.calibration)
    if _dimensions_of(embedder, runtime) != embedder.dimensions:
        raise ModelError(f"{model.name} does not give the vectors that its card describes")


def parts_strangers(calibration: Calibration) -> bool:
    """Where strangers are all much alike, no threshold and no margin about it is safe."""
    return calibration.spread > 0 and calibration.threshold(CHECK_RATE) <= HIGHEST_THRESHOLD


def check_parts_strangers(name: str, calibration: Calibration) -> None:
    if not parts_strangers(calibration):
        raise ModelError(f"{name} gives different people nearly the same vector")


def _dimensions_of(model: TrainedModel, runtime: Runtime) -> int:
    needs = f"{model.name} must turn a {CROP_SIDE}x{CROP_SIDE} RGB face into one vector"
    try:
        crop = np.full((1, CROP_SIDE, CROP_SIDE, 3), 128, np.uint8)
        is_mapping = model.card.network == FRONTAL
        vector = runtime.load(model)(np.zeros((1, 1, 1, SFACE.dimensions)) if is_mapping else crop)
    except Exception as error:  # onnxruntime's errors share no base class
        raise ModelError(f"{needs}: {error.__cause__ or error}") from error
    if vector.ndim != 2 or vector.size not in DIMENSIONS or not np.isfinite(vector).all():
        raise ModelError(f"{needs}, of 32 to 4,096 numbers and a multiple of four")
    return vector.size
