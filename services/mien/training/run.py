"""One run of a recipe: from data on disk to a registered model and its report."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import torch

from mien.core.errors import ModelError
from mien.evaluation.expression import score_expressions
from mien.evaluation.expression_faces import LabelledFaces, frame_faces
from mien.evaluation.expression_labels import Split
from mien.evaluation.expression_sets import read_examples
from mien.evaluation.report import Plot, Progress, Report, no_progress
from mien.expression.classifier import Classifier
from mien.models.trained import Card, TrainedModel
from mien.pipeline import Mien
from mien.pipeline.interface import PathLike
from mien.training.calibration import calibrate
from mien.training.export import to_onnx
from mien.training.footage import Footage, faces_in, recordings
from mien.training.loop import Epoch, Step, fit
from mien.training.material import Material, described
from mien.training.options import RECIPES, options_of, settled
from mien.training.recipes.expression import ExpressionRecipe
from mien.training.recipes.onward import Onward


@dataclass(frozen=True)
class Outcome:
    name: str
    """Under which the model is registered. It is not active yet."""
    report: Report


def train(
    mien: Mien,
    recipe: str,
    data: PathLike,
    *,
    target: Footage = (),
    options: Mapping[str, object] | None = None,
    progress: Progress = no_progress,
    on_step: Callable[[Step], None] = lambda _: None,
) -> Outcome:
    """The same call again, after an interruption, goes on from the last whole epoch."""
    footage = recordings(target)
    chosen = settled(recipe, options or {}, mien.shelf, has_footage=bool(footage))
    examples = read_examples(data := Path(data))
    unlabelled = faces_in(footage, mien.stages) if footage else None
    faces = frame_faces(examples, mien.runtime, progress)
    material = Material(described(data.resolve().name, len(faces)), faces, unlabelled)
    runs = mien.settings.data / "runs"
    with run_recipe(mien, recipe, chosen, material, runs, on_step) as (model, report):
        name = mien.shelf.add(model.card, model.onnx)
    return Outcome(name, replace(report, name=name))


@contextmanager
def run_recipe(
    mien: Mien,
    recipe: str,
    options: Mapping[str, Any],
    material: Material,
    runs: Path,
    on_step: Callable[[Step], None],
) -> Iterator[tuple[TrainedModel, Report]]:
    """Its checkpoint stays below `runs` until the block has put the model somewhere safe."""
    course, card = course_of(mien, recipe, options, material)
    with _run_folder(runs, card, material) as folder:
        onnx, history = _fit_and_export(course, folder / "checkpoint.pt", on_step)
        active = mien.shelf.model(mien.shelf.active_name())
        report = _report(mien, TrainedModel(recipe, card, onnx), active, material.faces, history)
        card = replace(card, score=round(report.figures["accuracy"], 4))
        yield TrainedModel(recipe, card, onnx), report


def course_of(
    mien: Mien, recipe: str, options: Mapping[str, Any], material: Material
) -> tuple[ExpressionRecipe, Card]:
    """With the card of the model that it will make, as yet without a score."""
    given: dict[str, Any] = {"faces": material.faces, "runtime": mien.runtime}
    network, inherited, data = recipe, {}, material.description
    if "start" in options:
        parent = mien.shelf.model(options["start"])
        if (maker := RECIPES.get(network := parent.card.network)) is None or issubclass(
            maker, Onward
        ):
            raise ModelError(f"{parent.name} has layers that no recipe here can train")
        inherited = {
            key: value for key, value in parent.card.options.items() if key in maker.layer_options
        }
        layers = maker(**given, **options_of(network, inherited)).network()
        given |= {"parent": parent, "layers": layers}
    if material.target is not None:
        given["target"] = material.target
        data += f", and {len(material.target):,} from footage"
    course = RECIPES[recipe](**given, **options)
    return course, Card(recipe, {**options, **inherited}, data, 0, network, course.on_trunk)


@contextmanager
def _run_folder(runs: Path, card: Card, material: Material) -> Iterator[Path]:
    """One folder for each distinct run, which goes when the run has succeeded."""
    digest = hashlib.sha256(json.dumps([card.recipe, card.options]).encode())
    for array in (*vars(material.faces).values(), material.target):
        digest.update(b"" if array is None else np.ascontiguousarray(array).data)
    folder = runs / digest.hexdigest()[:16]
    folder.mkdir(0o700, parents=True, exist_ok=True)
    try:
        with filelock.FileLock(folder / "lock", blocking=False):
            yield folder
            shutil.rmtree(folder)
    except filelock.Timeout:
        raise ModelError("this same run is in progress in another process") from None


def _fit_and_export(
    course: ExpressionRecipe, checkpoint: Path, on_step: Callable[[Step], None]
) -> tuple[bytes, list[Epoch]]:
    network, history = fit(course, checkpoint, on_step)
    held_out = course.faces.of(Split.VALIDATION)
    logits = course.logits(network, held_out.crops)
    calibrate(network.classifier, logits, torch.from_numpy(held_out.labels))
    return to_onnx(network, course.inputs(held_out.crops[:4])), history


def _report(
    mien: Mien, new: TrainedModel, active: TrainedModel, faces: LabelledFaces, history: list[Epoch]
) -> Report:
    """Scored as it will be served, on a split that chose nothing."""
    test = faces.of(Split.TEST)
    ours, theirs = (
        score_expressions(new.name, Classifier(model, mien.runtime), test)
        for model in (new, active)
    )
    losses, scores = np.array(history).T
    epochs = np.arange(1.0, len(history) + 1)
    curves = {"training loss": (epochs, losses), "validation accuracy": (epochs, scores)}
    beside = {
        "active_model_accuracy": theirs.figures["accuracy"],
        "validation_accuracy": scores.max(),
    }
    return Report(
        new.name, {**ours.figures, **beside}, [*ours.plots, Plot("curves", "epoch", "", curves)]
    )
