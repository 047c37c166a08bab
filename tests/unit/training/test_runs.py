"""Real runs, on a set that takes seconds: one portrait stands for each class."""

import json
import re

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from examples.scenes import scene
from mien.cli.main import app
from mien.core.errors import DatasetError, ModelError, SettingsError
from mien.core.settings import Settings
from mien.evaluation.expression_faces import frame_faces
from mien.evaluation.expression_sets import read_examples
from mien.shelf import active
from mien.training.export import load_weights, to_onnx
from mien.training.loop import fit
from mien.training.options import RECIPES, options_of
from mien.training.run import train


@pytest.fixture(scope="module")
def course(labelled, runtime):
    faces = frame_faces(read_examples(labelled), runtime)

    def make(recipe, target=None, **options):
        unlabelled = {} if target is None else {"target": target}
        chosen = options_of(recipe, {"batch_size": 8} | options)
        return RECIPES[recipe](
            faces=faces, runtime=runtime, settings=Settings(), **unlabelled, **chosen
        )

    return make


def test_train_activate_serve_and_roll_back(cli, mien, labelled, media, tmp_path, monkeypatch):
    def label():
        return mien.analyze_photo(media / "eileen.jpg", expression=True).faces[0].expression.label

    monkeypatch.setattr(active, "FOLLOW_SECONDS", 0)
    done = cli("train", "head", labelled, "--epochs", "4", "--set", "batch-size=4", "--json")
    figures = json.loads(done.stdout)
    assert (figures["accuracy"], figures["active_model_accuracy"]) == (1, 0)
    assert {path.name for path in tmp_path.glob("reports/*.png")} == {
        "expression-1-curves.png",
        "expression-1-confusion.png",
    }
    assert not any(tmp_path.glob("gallery/runs/*"))
    assert label() == "happy"

    cli("models", "activate", "expression-1")
    assert label() == "fear"
    *_, shipped, own = json.loads(cli("models", "list", "--json").stdout)
    assert (shipped["active"], own["active"], own["score"], own["options"]["epochs"]) == (
        False,
        True,
        1,
        4,
    )
    assert mien.shelf.roll_back() == "expression-0"
    assert label() == "happy"
    with pytest.raises(ModelError, match="no activation"):
        mien.shelf.roll_back()
    with pytest.raises(ModelError, match="expression-7"):
        mien.shelf.activate("expression-7")


def test_a_resumed_run_ends_as_an_unbroken_one(course, tmp_path):
    def interrupt(step):
        if step.epochs_done > 1:
            raise KeyboardInterrupt

    recipe, steps = course("m-densenet", epochs=2, stem_stride=2), []
    unbroken, history = fit(recipe, tmp_path / "a.pt", steps.append)
    with pytest.raises(KeyboardInterrupt):
        fit(recipe, tmp_path / "b.pt", interrupt)
    steps.clear()
    resumed, resumed_history = fit(recipe, tmp_path / "b.pt", steps.append)
    assert (steps[0].epochs_done, resumed_history) == (1, history)
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict())


def test_the_sge_network_learns_with_transfer_and_survives_export(course, tmp_path):
    dim = course("sge").faces.crops // 3
    recipe = course("sge", dim, epochs=3)
    network, history = fit(recipe, tmp_path / "a.pt", lambda _: None)
    assert history[-1].loss < history[0].loss
    sample = recipe.inputs(dim[:3])
    restored = load_weights(recipe.network(), to_onnx(network, sample)).eval()
    torch.testing.assert_close(restored(sample), network(sample))


def test_adapting_starts_from_the_active_model(mien, labelled, media):
    gentle = {"batch_size": 24, "learning_rate": 1e-9}
    outcome = train(mien, "adapt", labelled, target=[media / "crossing.mp4"] * 5, options=gentle)
    mien.shelf.activate(outcome.name)
    assert mien.shelf.model(outcome.name).card.network == "head"
    (face,) = mien.analyze_photo(media / "eileen.jpg", expression=True).faces
    assert np.argmax(face.expression.probabilities) == 3


def test_refining_goes_on_from_the_model_that_it_names_and_resumes(mien, labelled):
    def interrupt(step):
        if step.epochs_done > 1:
            raise KeyboardInterrupt

    options, steps = {"epochs": 3, "batch_size": 4, "start": "Expression-0"}, []
    with pytest.raises(KeyboardInterrupt):
        train(mien, "refine", labelled, options=options, on_step=interrupt)
    outcome = train(mien, "refine", labelled, options=options, on_step=steps.append)
    assert (steps[0].epochs_done, outcome.report.figures["accuracy"]) == (1, 1)
    assert mien.shelf.model(outcome.name).card.options["start"] == "expression-0"


@pytest.mark.parametrize(
    ("recipe", "given", "error", "words"),
    [
        ("resnet", {}, SettingsError, "one of head"),
        ("head", {"options": {"epochs": "0"}}, SettingsError, "from 1"),
        ("head", {"options": {"learning_rate": "nan"}}, SettingsError, "a number"),
        ("head", {"options": {"faces": "3"}}, SettingsError, "it has epochs"),
        ("sge", {"options": {"distance": "mmd"}}, SettingsError, "coral"),
        ("refine", {"options": {"start": "expression-9"}}, ModelError, "expression-9"),
        ("adapt", {}, SettingsError, "--target"),
        ("head", {"target": scene()}, SettingsError, "takes no --target"),
        ("adapt", {"target": [scene()]}, DatasetError, "gave 0 clear faces"),
    ],
)
def test_a_mistake_is_refused_before_any_training(mien, labelled, recipe, given, error, words):
    with pytest.raises(error, match=words):
        train(mien, recipe, labelled, **given, on_step=pytest.fail)


def test_the_help_names_every_recipe():
    text = CliRunner().invoke(app, ["train", "--help"], env={"COLUMNS": "300"}).output
    assert set(RECIPES) <= set(re.findall(r"[\w-]+", text))
