import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock
from PIL import Image

from examples.scenes import crossing, portrait, scene, write_video
from mien.core.settings import Settings
from mien.detection.detector import PhotoDetector
from mien.detection.yunet import YuNet
from mien.embedding.embedder import FaceEmbedder
from mien.models.foreign import prepare_foreign
from mien.models.graph import Graph
from mien.models.registry import SFACE, YUNET
from mien.models.runtime import OnnxRuntime
from mien.models.trained import Card
from mien.pipeline import Mien

ROOT = Path(__file__).parents[1]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The stack's tests mostly wait, so one process runs them, in order, beside all the rest."""
    for item in items:
        item.add_marker(
            pytest.mark.xdist_group("stack" if item.path.parent.name == "stack" else "rest")
        )


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    """No test may touch the user's own gallery or cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MIEN_MODELS", os.environ.get("MIEN_MODELS", str(ROOT / "models")))
        patch.setenv("MIEN_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("MIEN_DATA", str(tmp_path_factory.mktemp("data")))
        patch.setenv("COLUMNS", "160")
        yield


@pytest.fixture(scope="session")
def dataset():
    folder = Path(os.environ.get("MIEN_TEST_DATA", ROOT.parent / "shared/data")).absolute()
    if not folder.is_dir():
        pytest.skip("needs the evaluation data; see docs/benchmarks.md")
    return folder


@pytest.fixture(scope="session")
def runtime(environment):
    class Remembering(OnnxRuntime):
        def load(self, spec):
            if spec not in networks:
                networks[spec] = super().load(spec)
            return networks[spec]

    networks = {}
    return Remembering(Settings())


@pytest.fixture(scope="session")
def yunet(runtime):
    return YuNet(runtime.load(YUNET))


@pytest.fixture(scope="session")
def detector(yunet):
    return PhotoDetector(yunet)


@pytest.fixture(scope="session")
def mtcnn_files(environment):
    from mien.training.mtcnn_conversion import convert_mtcnn  # most tests need no torch

    return convert_mtcnn(Settings().models, Settings())


@pytest.fixture(scope="session")
def embedder(runtime):
    return FaceEmbedder(SFACE, runtime)


@pytest.fixture(scope="session")
def media(tmp_path_factory):
    """grace.jpg, eileen.jpg, and crossing.mp4, in which they cross in 100 frames."""
    folder = tmp_path_factory.mktemp("media")
    for who in ("grace", "eileen"):
        portrait(who).save(folder / f"{who}.jpg", quality=92)
    write_video(folder / "crossing.mp4", crossing(), movflags="faststart")
    return folder


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    """One portrait stands for each class, and neither label is what the shipped model says."""
    root = tmp_path_factory.mktemp("labelled")
    for who, label in {"grace": "Disgusted", "eileen": "FEAR"}.items():
        for split, count in {"Train": 12, "val": 2, "test": 2}.items():
            (folder := root / split / label).mkdir(parents=True)
            for number in range(count):
                pixels = scene((who, 80, 80, 90 + number), size=(160, 160), shot=len(split))
                Image.fromarray(pixels).save(folder / f"{number}.JPG")
    return root


@pytest.fixture(scope="session")
def thirty(dataset, tmp_path_factory):
    """A folder of thirty people, with two frontal photos each."""
    root = tmp_path_factory.mktemp("thirty")
    for number in range(1, 31):
        source, folder = dataset / f"cfp/Data/Images/{number:03}/frontal", root / f"Zoë {number:02}"
        folder.mkdir()
        for name in ("01.jpg", "02.jpg"):
            shutil.copy(source / name, folder)
    return root


@pytest.fixture(scope="session")
def foreign(environment, tmp_path_factory):
    """SFace in the form of InsightFace's files: -1 to 1 in, one face at a time, 512 numbers out."""
    graph = Graph(Settings().models / SFACE.filename)
    graph.fold_quantised_weights()
    graph.input = graph.nodes[1].output[0]
    del graph.nodes[:2]
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(512, 128)))[0].T.astype(np.float32)
    graph.outputs = [graph.add("MatMul", [*graph.outputs, graph.constant("turn", turn)], "wide")]
    path = tmp_path_factory.mktemp("foreign") / "wide.onnx"
    path.write_bytes(graph.to_model([1, 3, 112, 112], [1, 512]).SerializeToString())
    return path


@pytest.fixture(scope="session")
def calibrated(foreign):
    """What the shelf holds of it."""
    card = Card(foreign.name, {}, "", None, "", False, 512, {"centre": 0.05, "spread": 0.11})
    return card, prepare_foreign(foreign)


@pytest.fixture(scope="session")
def bundle(environment, tmp_path_factory, worker_id):
    """For this machine. Whichever process asks first compiles it."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "bündel"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            arguments = "edge", "compile", "--target", "host", "--out", folder
            subprocess.run([sys.executable, "-m", "mien.cli", *arguments], check=True)
    return folder


@pytest.fixture
def mien(tmp_path, runtime):
    with Mien(data=tmp_path / "gallery", runtime=runtime) as engine:
        yield engine


@pytest.fixture
def knows_grace(mien, media):
    mien.enroll("Grace", media / "grace.jpg")
    return mien


@pytest.fixture
def command(tmp_path):
    """The real command's arguments, on the same gallery as the `mien` fixture."""

    def build(*arguments):
        return [sys.executable, "-m", "mien.cli", "--data", tmp_path / "gallery", *arguments]

    return build


@pytest.fixture
def cli(command, tmp_path):
    def run(*arguments, status=0):
        done = subprocess.run(command(*arguments), capture_output=True, text=True, cwd=tmp_path)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
