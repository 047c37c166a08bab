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

from mien.core.errors import ModelError, SettingsError
from mien.evaluation.expression import score_expressions
from mien.evaluation.expression_faces import LabelledFaces, frame_faces
from mien.evaluation.expression_labels import Split
from mien.evaluation.expression_sets import read_examples
from mien.evaluation.report import Plot, Progress, Report, no_progress
from mien.expression.classifier import Classifier
from mien.media.sources import SourceLike, find_sources
from mien.models.trained import Card, TrainedModel
from mien.pipeline import Mien
from mien.training.calibration import calibrate
from mien.training.export import to_onnx
from mien.training.footage import faces_in
from mien.training.loop import Epoch, Step, fit
from mien.training.options import RECIPES, options_of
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
    data: Path,
    *,
    target: Sequence[SourceLike] = (),
    options: Mapping[str, object] | None = None,
    progress: Progress = no_progress,
    on_step: Callable[[Step], None] = lambda _: None,
) -> Outcome:
    """The same call again, after an interruption, goes on from the last whole epoch."""
    chosen = options_of(recipe, options or {})
    examples = read_examples(data)
    given = _unlabelled(mien, recipe, target)
    active = mien.shelf.model(mien.shelf.active_name())
    faces = frame_faces(examples, mien.runtime, progress)
    common: dict[str, Any] = {"faces": faces, "runtime": mien.runtime}
    network, network_options = recipe, {}
    if RECIPES[recipe] is Adapt:
        network = active.card.network
        network_options = _layer_options(active.card)
        layers = RECIPES[network](**common, **options_of(network, network_options)).network()
        given |= {"start": active, "layers": layers}
    course = RECIPES[recipe](**common, **given, **chosen)

    with _run_folder(mien, recipe, chosen, course) as folder:
        onnx, history = _fit_and_export(course, folder / "checkpoint.pt", on_step)
        described = f"{data.resolve().name}, {len(faces):,} faces"
        card = Card(recipe, chosen | network_options, described, 0, network, course.on_trunk)
        report = _report(mien, TrainedModel(recipe, card, onnx), active, faces, history)
        name = mien.shelf.add(replace(card, score=round(report.figures["accuracy"], 4)), onnx)
    return Outcome(name, replace(report, name=name))


def _unlabelled(mien: Mien, recipe: str, target: Sequence[SourceLike]) -> dict[str, Any]:
    if not target:
        if RECIPES[recipe] is Adapt:
            raise SettingsError("adapt needs footage of your camera, as its --target")
        return {}
    if not issubclass(RECIPES[recipe], Transfer):
        raise SettingsError(f"{recipe} learns only from labelled faces, and takes no --target")
    sources = [source for each in target for source in find_sources(each)]
    return {"target": faces_in(sources, mien.stages)}


def _layer_options(card: Card) -> dict[str, Any]:
    """Those of a model's options that shape its layers."""
    return {name: value for name, value in card.options.items() if name == "stem_stride"}


@contextmanager
def _run_folder(
    mien: Mien, recipe: str, options: Mapping[str, Any], course: ExpressionRecipe
) -> Iterator[Path]:
    """One folder for each distinct run, which goes when the run has succeeded."""
    digest = hashlib.sha256(json.dumps([recipe, options]).encode())
    for array in vars(course.faces).values():
        digest.update(array)
    if isinstance(course, Transfer) and course.target is not None:
        digest.update(np.ascontiguousarray(course.target).data)
    if isinstance(course, Adapt):
        digest.update(course.start.onnx)
    folder = mien.settings.data / "runs" / digest.hexdigest()[:16]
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
