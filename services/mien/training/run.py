"""One run of a recipe: from data on disk to a registered model and its report."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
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
from mien.media.sources import SourceLike
from mien.models.trained import Card, TrainedModel
from mien.pipeline import Mien
from mien.pipeline.interface import PathLike
from mien.training.calibration import calibrate
from mien.training.export import to_onnx
from mien.training.footage import faces_in, recordings
from mien.training.loop import Epoch, Step, fit
from mien.training.material import Material, described
from mien.training.options import RECIPES, check_footage, options_of
from mien.training.recipes.expression import ExpressionRecipe
from mien.training.recipes.transfer import Adapt, Transfer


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
    target: Sequence[SourceLike] = (),
    options: Mapping[str, object] | None = None,
    progress: Progress = no_progress,
    on_step: Callable[[Step], None] = lambda _: None,
) -> Outcome:
    """The same call again, after an interruption, goes on from the last whole epoch."""
    chosen = options_of(recipe, options or {})
    check_footage(recipe, is_given=bool(target))
    examples = read_examples(data := Path(data))
    unlabelled = faces_in(recordings(target), mien.stages) if target else None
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
    active = mien.shelf.model(mien.shelf.active_name())
    common: dict[str, Any] = {"faces": material.faces, "runtime": mien.runtime}
    given: dict[str, Any] = {} if material.target is None else {"target": material.target}
    network, network_options = recipe, {}
    if RECIPES[recipe] is Adapt:
        network = active.card.network
        network_options = _layer_options(active.card)
        chosen = options_of(network, network_options)
        given |= {"start": active, "layers": RECIPES[network](**common, **chosen).network()}
    course = RECIPES[recipe](**common, **given, **options)

    with _run_folder(runs, recipe, options, course) as folder:
        onnx, history = _fit_and_export(course, folder / "checkpoint.pt", on_step)
        every_option = {**options, **network_options}
        card = Card(recipe, every_option, material.description, 0, network, course.on_trunk)
        report = _report(mien, TrainedModel(recipe, card, onnx), active, material.faces, history)
        card = replace(card, score=round(report.figures["accuracy"], 4))
        yield TrainedModel(recipe, card, onnx), report


def _layer_options(card: Card) -> dict[str, Any]:
    """Those of a model's options that shape its layers."""
    return {name: value for name, value in card.options.items() if name == "stem_stride"}


@contextmanager
def _run_folder(
    runs: Path, recipe: str, options: Mapping[str, Any], course: ExpressionRecipe
) -> Iterator[Path]:
    """One folder for each distinct run, which goes when the run has succeeded."""
    digest = hashlib.sha256(json.dumps([recipe, options]).encode())
    for array in vars(course.faces).values():
        digest.update(array)
    if isinstance(course, Transfer) and course.target is not None:
        digest.update(np.ascontiguousarray(course.target).data)
    if isinstance(course, Adapt):
        digest.update(course.start.onnx)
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
        score_expressions(new.name, Classifier(model, mien.runtime).read_grey(test.crops), test)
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
