import shutil
from dataclasses import replace

import pytest

from mien.core.errors import ModelError, SettingsError
from mien.edge.agent import Agent
from mien.edge.bundle import Bundle, Compiled, Draft, Role, drafting
from mien.edge.compiler.choice import chosen_models
from mien.edge.placement import recommended
from mien.edge.processors import PROCESSORS
from mien.models.files import as_file
from mien.models.registry import SFACE
from mien.models.trained import TrainedModel


@pytest.fixture
def copy(bundle, tmp_path):
    return shutil.copytree(bundle, tmp_path / "copy")


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("bundle.json", None, "not a bundle"),
        ("bundle.json", lambda was: was[:99], "damaged"),
        ("bundle.json", lambda was: b"[]", "damaged"),
        ("bundle.json", lambda was: was.replace(b"sface", b"sfacf"), "damaged, in bundle.json"),
        ("bundle.json", lambda was: was.replace(b'"version": 1', b'"version": 2'), "newer Mien"),
        ("SHA256SUMS", None, "damaged"),
        ("detector.so", lambda was: was[:-1], "damaged, in detector.so"),
        ("embedder.npz", None, "damaged, in embedder.npz"),
    ],
)
def test_a_bundle_that_is_not_whole_is_refused(copy, name, change, words):
    if change:
        (copy / name).write_bytes(change((copy / name).read_bytes()))
    else:
        (copy / name).unlink()
    with pytest.raises(ModelError, match=words):
        Agent(copy, "cpu")


def test_a_bundle_for_another_processor_is_refused(copy):
    other = next(name for name, processor in PROCESSORS.items() if not processor.runs_here)
    Draft(copy).seal(replace(Bundle(copy).manifest, target=other))
    with pytest.raises(ModelError, match=f"compiled for {other}"):
        Agent(copy, "cpu")


@pytest.mark.parametrize("device", ["cpu", "opencl"])
def test_a_network_that_computes_something_else_is_refused(copy, device):
    was, role = Bundle(copy), Role.EMBEDDER
    arrays = was.arrays(role)
    arrays.weights[100:110] += 0.05
    library = was.library(role).read_bytes()
    Draft(copy).add(role, Compiled(library, was.kernels(role), was.plan(role), arrays))
    Draft(copy).seal(was.manifest)
    with pytest.raises(ModelError, match="embedder does not give its known output"):
        Agent(copy, device)


def test_mtcnn_is_refused(bundle):
    with pytest.raises(SettingsError, match="yunet"):
        Agent(bundle, "cpu", detector="mtcnn")


def test_compiling_spares_other_files_and_an_older_bundle(copy, tmp_path):
    with pytest.raises(ModelError, match="holds other files"), drafting(tmp_path):
        pass
    before = sorted(copy.iterdir())
    with pytest.raises(KeyboardInterrupt), drafting(copy):
        raise KeyboardInterrupt
    assert sorted(copy.iterdir()) == before


def test_the_active_embedder_is_compiled_unless_another_is_named(mien, calibrated, tmp_path):
    assert chosen_models(mien.shelf, None)[0] is SFACE
    mien.shelf.activate(name := mien.shelf.add(*calibrated))
    assert chosen_models(mien.shelf, None)[0].id == mien.shelf.embedder(name).id
    assert chosen_models(mien.shelf, "Embedder-0")[0] is SFACE
    trained = TrainedModel(name, replace(calibrated[0], score=0.9), calibrated[1])
    (tmp_path / "a.onnx").write_bytes(as_file(trained))
    assert chosen_models(mien.shelf, str(tmp_path / "a.onnx"))[0].dimensions == 512
    with pytest.raises(ModelError, match="no model is called"):
        chosen_models(mien.shelf, "embedder-7")


def test_a_gpu_is_recommended_unless_it_is_much_slower_or_is_none():
    assert recommended({"cpu": 0.05, "opencl": 0.08}, is_gpu=True)[0] == "opencl"
    assert recommended({"cpu": 0.05, "opencl": 0.2}, is_gpu=True)[0] == "cpu"
    assert recommended({"cpu": 0.05, "opencl": 0.01}, is_gpu=False)[0] == "cpu"
