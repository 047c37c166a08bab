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

from mien.core.errors import ModelError
from mien.evaluation.progress import Progress, no_progress
from mien.evaluation.report import Plot, Report
from mien.models.trained import Card
from mien.pipeline import Mien
from mien.pipeline.interface import PathLike
from mien.shelf.runs import GALLERY_RUN, LOCK, discard_outdated_runs, mark_gallery_run, runs_in
from mien.training.footage import Footage, recordings
from mien.training.loop import Epoch, Step, fit
from mien.training.material import Material, from_folder, from_gallery
from mien.training.options import RECIPES, options_of, settled
from mien.training.recipes.expression import ExpressionRecipe
from mien.training.recipes.onward import Onward
from mien.training.recipes.recipe import Product, Recipe


@dataclass(frozen=True)
class Outcome:
    name: str
    """Under which the model is registered. Only `siamese` may have activated it."""
    report: Report


def train(
    mien: Mien,
    recipe: str,
    data: PathLike | None = None,
    *,
    target: Footage = (),
    options: Mapping[str, object] | None = None,
    progress: Progress = no_progress,
    on_step: Callable[[Step], None] = lambda _: None,
) -> Outcome:
    """The same call again, after an interruption, goes on from the last whole epoch."""
    footage = recordings(target)
    chosen = settled(recipe, options or {}, mien, has_footage=bool(footage))
    (subject := RECIPES[recipe].learns_from).check_given(recipe, has_data=data is not None)
    (runs := runs_in(mien.settings.data)).mkdir(0o700, parents=True, exist_ok=True)
    discard_outdated_runs(mien.settings.data, mien.database.identity(), mien.gallery.last_erasure())
    if data is None:
        material = from_gallery(mien.gallery, runs)
    else:
        material = from_folder(Path(data), subject, footage, mien, runs, progress)
    with run_recipe(mien, recipe, chosen, material, runs, on_step) as (model, report, activate):
        name = mien.shelf.add(model.card, model.onnx)
    if activate:
        mien.activate(name)
    return Outcome(name, replace(report, name=name))


@contextmanager
def run_recipe(
    mien: Mien,
    recipe: str,
    options: Mapping[str, Any],
    material: Material,
    runs: Path,
    on_step: Callable[[Step], None],
) -> Iterator[Product]:
    """Its checkpoint stays below `runs` until the block has put the model somewhere safe."""
    course, card = course_of(mien, recipe, options, material)
    with _run_folder(runs, card, material) as folder:
        if material.last_erasure is not None:
            mark_gallery_run(folder, mien.database.identity(), material.last_erasure)
        course.scratch = folder
        network, history = fit(course, folder / "checkpoint.pt", on_step)
        product = course.finish(network, card, mien.shelf)
        if material.last_erasure in (None, mien.gallery.last_erasure()):
            yield product._replace(report=_with_history(product, history))
            return
    raise ModelError(
        "someone was forgotten during the run, so its model was not kept; run it again"
    )


def course_of(
    mien: Mien, recipe: str, options: Mapping[str, Any], material: Material
) -> tuple[Recipe[Any], Card]:
    """With the card of the model that it will make, as yet without a score."""
    given: dict[str, Any] = {
        "faces": material.faces,
        "runtime": mien.runtime,
        "settings": mien.settings,
    }
    network, inherited, data = recipe, {}, material.description
    if "start" in options:
        parent = mien.shelf.model(options["start"])
        maker = RECIPES.get(network := parent.card.network)
        if not (maker and issubclass(maker, ExpressionRecipe)) or issubclass(maker, Onward):
            raise ModelError(f"{parent.name} has layers that no recipe here can train")
        inherited = {
            key: value for key, value in parent.card.options.items() if key in maker.layer_options
        }
        layers = maker(**given, **options_of(network, inherited)).network()
        given |= {"parent": parent, "layers": layers}
    if material.target is not None:
        given["target"] = material.target
        data += f", and {len(material.target):,} from footage"
    card = Card(recipe, {**options, **inherited}, data, 0, network, on_trunk=False)
    return RECIPES[recipe](**given, **options), replace(card, gallery_until=material.gallery_until)


@contextmanager
def _run_folder(runs: Path, card: Card, material: Material) -> Iterator[Path]:
    """One folder for each distinct run, which goes when the run has succeeded."""
    digest = hashlib.sha256(json.dumps([card.recipe, card.options]).encode())
    for array in material.arrays():
        digest.update(np.ascontiguousarray(array).data)
    folder = runs / ((GALLERY_RUN if card.gallery_until else "") + digest.hexdigest()[:16])
    folder.mkdir(0o700, parents=True, exist_ok=True)
    try:
        with filelock.FileLock(folder / LOCK, blocking=False):
            yield folder
            shutil.rmtree(folder)
    except filelock.Timeout:
        raise ModelError("this same run is in progress in another process") from None


def _with_history(product: Product, history: Sequence[Epoch]) -> Report:
    losses, scores = np.array(history).T
    epochs, report = np.arange(1.0, len(history) + 1), product.report
    curves = {"training loss": (epochs, losses), "validation score": (epochs, scores)}
    figures = {**report.figures, "validation_score": scores.max()}
    if product.activate:
        figures["activated"] = 1
    return Report(report.name, figures, [*report.plots, Plot("curves", "epoch", "", curves)])
