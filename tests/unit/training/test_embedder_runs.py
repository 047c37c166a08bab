"""Real runs of the embedder recipes, on thirty real people."""

import json
import shutil

import numpy as np
import pytest
import torch

from mien.core.errors import DatasetError, ModelError, SettingsError
from mien.core.settings import Settings
from mien.embedding.embedder import FaceEmbedder
from mien.evaluation.people import People, align_each, read_people
from mien.models.registry import SFACE
from mien.models.trained import BareModel, Kind
from mien.training.loop import fit
from mien.training.material import Material
from mien.training.nets.inception import inception_resnet_v1
from mien.training.options import options_of
from mien.training.run import course_of, run_recipe, train
from mien.training.trunks import INCEPTION_FILES, inception_trunk

SHORT = {"epochs": 5, "batch_size": 14, "learning_rate": 1e-3}


@pytest.fixture(scope="module")
def people(thirty, detector):
    return People.spool(filter(None, align_each(read_people(thirty), detector)))


def course(mien, people, recipe, **options):
    return course_of(mien, recipe, options_of(recipe, options), Material("", people))[0]


@pytest.mark.parametrize(
    ("recipe", "options"),
    [("arcface", {"net": "resnet18", "width": 16}), ("joint", {"width": 16}), ("distil", {})],
)
def test_the_loss_falls(mien, people, tmp_path, recipe, options):
    _, history = fit(
        course(mien, people, recipe, **SHORT, **options), tmp_path / "a.pt", lambda _: None
    )
    assert history[-1].loss < history[0].loss


def test_a_poor_embedder_is_served_and_names_no_stranger(knows_grace, thirty, media, monkeypatch):
    monkeypatch.setattr("mien.evaluation.admission.HIGHEST_THRESHOLD", 1)
    options = SHORT | {"net": "resnet18", "width": 16}
    outcome = train(knows_grace, "joint", thirty, options=options)
    assert knows_grace.shelf.active_name(Kind.EMBEDDER) == "embedder-0"
    assert (outcome.report.figures["people"], outcome.report.figures["beats_active_model"]) == (
        6,
        0,
    )
    knows_grace.activate(outcome.name)
    strangers = knows_grace.analyze(thirty, media / "eileen.jpg")
    assert knows_grace.stages.matcher.search.dimensions == 512
    assert not any(result.names for result in strangers)


def test_an_untrained_siamese_network_is_sface(mien, people, embedder):
    siamese, crops = course(mien, people, "siamese"), people.crops[:3]
    ours = siamese.vectors(siamese.network().eval(), siamese.inputs(crops))
    assert ours == pytest.approx(embedder.embed(crops), abs=1e-3)


def test_siamese_learns_from_the_gallery_and_is_named_when_someone_is_forgotten(
    cli, mien, thirty, media
):
    assert "30 people" in cli("train", "siamese", status=1).stderr
    mien.enroll_folder(thirty)
    done = cli("train", "siamese", "--epochs", "1", "--set", "batch_size=8", "--json")
    assert json.loads(done.stdout)["accuracy"] > 0.9
    assert "did not clearly beat" in done.stderr
    assert mien.shelf.active_name(Kind.EMBEDDER) == "embedder-0"
    assert mien.shelf.embedder("embedder-1").calibration.spread >= SFACE.calibration.spread

    mien.enroll("Grace", media / "grace.jpg")
    mien.activate("embedder-1")
    assert [mien.analyze_photo(media / f"{n}.jpg").names for n in ("grace", "eileen")] == [
        ["Grace"],
        [],
    ]
    assert mien.models_fitted_to("Grace") == []
    assert "mien models remove embedder-1" in cli("people", "forget", "Zoë 03").stderr
    with pytest.raises(ModelError, match="active"):
        mien.shelf.remove("embedder-1")
    mien.shelf.roll_back()
    cli("models", "remove", "Embedder-1")
    assert len(mien.shelf.listing()) == 2
    assert list(mien.person("Grace").portraits[0].embeddings) == [SFACE.id]


def test_a_siamese_network_that_is_better_is_activated(knows_grace, thirty, monkeypatch):
    monkeypatch.setattr("mien.training.recipes.embedder.clearly_beats", lambda *_: True)
    outcome = train(knows_grace, "siamese", thirty, options={"epochs": 1, "batch_size": 4})
    assert knows_grace.shelf.active_name(Kind.EMBEDDER) == outcome.name
    assert len(knows_grace.person("Grace").portraits[0].embeddings) == 2


def test_forgetting_someone_ends_the_runs_that_learn_from_them(mien, thirty, media):
    def interrupt(step):
        raise KeyboardInterrupt

    def forget(step):
        if step.history:
            mien.forget("Grace")

    mien.enroll_folder(thirty)
    mien.enroll("Grace", media / "grace.jpg")
    mien.enroll("Eileen", media / "eileen.jpg")
    options, runs = {"epochs": 1, "batch_size": 4}, mien.settings.data / "runs"
    with pytest.raises(KeyboardInterrupt):
        train(mien, "siamese", options=options, on_step=interrupt)
    assert any(runs.iterdir())
    mien.forget("Eileen")
    assert not any(runs.iterdir())
    with pytest.raises(ModelError, match="forgotten during"):
        train(mien, "siamese", options=options, on_step=forget)
    assert (len(mien.shelf.listing()), list(runs.iterdir())) == (2, [])


def test_a_frontal_mapping_is_an_embedder(mien, people, embedder, tmp_path):
    """Each photo is given twice more, as if it were turned, so there are side views enough."""
    rows = np.tile(np.arange(len(people)), 3)
    turned = People(people.crops[rows], people.owners[rows], np.repeat([0, 60, -60], len(people)))
    with pytest.raises(DatasetError, match="side views"):
        fit(course(mien, people, "frontal"), tmp_path / "a.pt", lambda _: None)
    options, material = options_of("frontal", {"epochs": 2}), Material("", turned)
    with run_recipe(mien, "frontal", options, material, tmp_path, lambda _: None) as product:
        name = mien.shelf.add(product.model.card, product.model.onnx)
    own, crops = FaceEmbedder(mien.shelf.embedder(name), mien.runtime), people.crops[:2]
    likeness = (own.embed(crops, np.array([0, 70])) * embedder.embed(crops)).sum(axis=1)
    assert 0.9 < likeness[1] < 0.99999 < likeness[0]


def test_inception_loads_from_the_models_folder(people, runtime, tmp_path):
    """The weights are random: the published ones are not to be had in a test."""
    network, settings = inception_resnet_v1().eval(), Settings(models=tmp_path)
    (path := tmp_path / INCEPTION_FILES[0]).write_text("text")
    with pytest.raises(ModelError, match="not Inception"):
        inception_trunk(settings)
    torch.save(network.state_dict() | {"logits.bias": torch.zeros(8631)}, path)
    trunk = inception_trunk(settings)
    features = torch.from_numpy(runtime.load(BareModel("", trunk.onnx))(people.crops[:1]))
    assert (features.shape, trunk.ending(features).shape) == ((1, 1792, 3, 3), (1, 128))


def test_mistakes_are_refused_before_any_training(mien, thirty, tmp_path):
    fewer = shutil.copytree(thirty, tmp_path / "fewer")
    (fewer / "Zoë 01/01.jpg").unlink()
    for arguments, options, error, words in [
        (("arcface",), {}, SettingsError, "needs a set of labelled people"),
        (("arcface", fewer), {}, DatasetError, "there are 29"),
        (("arcface", thirty), {"net": "vgg"}, SettingsError, "resnet18"),
        (("siamese", thirty), {"trunk": "inception"}, ModelError, "--models folder"),
    ]:
        with pytest.raises(error, match=words):
            train(mien, *arguments, options=options, on_step=pytest.fail)
