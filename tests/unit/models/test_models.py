import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import onnxruntime
import pytest

from examples.scenes import portrait
from mien.core import geometry
from mien.core.errors import ModelError
from mien.core.settings import Settings
from mien.models.cache import local_path, prepared_model
from mien.models.graph import Graph
from mien.models.registry import REGISTRY, SFACE, YUNET
from mien.models.runtime import OnnxRuntime


def test_the_prepared_detector_agrees_with_opencv_on_the_published_file(yunet):
    pixels = np.asarray(portrait("eileen"))
    theirs = cv2.FaceDetectorYN.create(str(local_path(YUNET, Settings())), "", (512, 512))
    (row,) = theirs.detect(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1]
    _, found = yunet(pixels[None], 0.9)
    best = found.scores.argmax()
    assert found.scores[best] == pytest.approx(row[14], abs=1e-3)
    assert geometry.extents(found.boxes[best]) == pytest.approx(row[2:4], abs=0.1)
    assert found.landmarks[best].ravel() == pytest.approx(row[4:14], abs=0.1)


def test_rewriting_prelu_keeps_the_embedding(runtime):
    graph = Graph(local_path(SFACE, Settings()))
    graph.fold_quantised_weights()
    plain = onnxruntime.InferenceSession(
        graph.to_model([1, 3, 112, 112], [1, 128]).SerializeToString()
    )
    crop = np.asarray(portrait("grace").resize((112, 112)))[None]
    (expected,) = plain.run(None, {graph.input: crop.transpose(0, 3, 1, 2).astype(np.float32)})
    assert runtime.load(SFACE)(crop) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("spec", REGISTRY, ids=lambda spec: spec.name)
def test_a_model_is_prepared_once_and_then_needs_no_source(spec, tmp_path):
    path = prepared_model(spec, Settings(cache=tmp_path))
    written = path.stat().st_mtime_ns
    assert prepared_model(spec, Settings(cache=tmp_path, models=None)).stat().st_mtime_ns == written


def test_a_wrong_file_is_refused(tmp_path):
    (tmp_path / YUNET.filename).write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(ModelError, match="not the published file"):
        prepared_model(YUNET, Settings(models=tmp_path))


def test_cuda_is_never_silently_the_cpu():
    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("this onnxruntime has CUDA")
    with pytest.raises(ModelError, match="onnxruntime-gpu"):
        OnnxRuntime(Settings(device="cuda"))


@pytest.fixture
def fetch_from_hub(tmp_path, command):
    """Runs `mien models fetch` against a hub on loopback that serves `tmp_path / "hub"`."""

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            path = tmp_path / "hub" / self.path.rsplit("/", 1)[1]
            content = path.read_bytes() if path.is_file() else b""
            self.send_response(200 if content else 403)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", '"tag"')
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        changes = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path / "home"),
            "MIEN_MODELS": "",
            "MIEN_CACHE": str(tmp_path / "cache"),
        }
        yield lambda: subprocess.run(
            command("models", "fetch"), env=os.environ | changes, capture_output=True, text=True
        )
        server.shutdown()


def test_models_come_from_the_hub(fetch_from_hub, tmp_path):
    shutil.copytree(Settings().models, tmp_path / "hub")
    done = fetch_from_hub()
    assert done.returncode == 0, done.stderr
    assert len(list((tmp_path / "cache").glob("*.onnx"))) == len([*REGISTRY, "the trunk"])


def test_what_the_hub_sends_is_checked(fetch_from_hub, tmp_path):
    (tmp_path / "hub").mkdir()
    (tmp_path / "hub" / YUNET.filename).write_bytes(b"other weights")
    assert "not the published file" in fetch_from_hub().stderr
    assert not (tmp_path / "cache").exists()


def test_with_no_source_the_error_says_what_to_get_and_where_to_put_it(fetch_from_hub):
    done = fetch_from_hub()
    assert done.returncode == 1
    assert all(text in done.stderr for text in (YUNET.url, SFACE.url, "--models"))
