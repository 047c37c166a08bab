"""The agent and the boards' bundles on emulated ARM cores: `make test-boards`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from examples.scenes import crossing, write_video
from tests.servers import program

ROOT = Path(__file__).parents[2]
BOARD = Path(os.environ.get("MIEN_TEST_BOARD", ROOT / "build/arm64")).absolute()
AARCH64 = 183  # in an ELF header

pytestmark = pytest.mark.timeout(1200)


@pytest.fixture(scope="module")
def bundles(environment, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundles")
    for target in "rk3399", "rk3588":
        arguments = "edge", "compile", "--target", target, "--out", folder / target
        subprocess.run([sys.executable, "-m", "mien.cli", *arguments], check=True)
    return folder


@pytest.fixture
def on_core(tmp_path):
    """The checkout's `mien edge`, on the same gallery as the `mien` fixture."""

    def run(core, *arguments, status=0):
        python = program("qemu-aarch64"), "-cpu", core, "-L", BOARD, BOARD / "usr/bin/python3"
        command = *python, "-m", "mien.cli", "--data", tmp_path / "gallery", "edge", *arguments
        variables = {
            "PYTHONPATH": f"{ROOT / 'shared'}:{ROOT / 'services'}",
            "MIEN_MODELS": tmp_path / "none",
            "OCL_ICD_VENDORS": tmp_path / "none",
        }
        done = subprocess.run(command, capture_output=True, text=True, env=variables)
        assert done.returncode == status, done.stderr
        return done

    return run


def test_the_libraries_are_aarch64_and_refused_here(bundles, cli):
    libraries = list(bundles.glob("*/*.so"))
    assert len(libraries) == 12
    assert {library.read_bytes()[18] for library in libraries} == {AARCH64}
    refusal = cli("edge", "bench", "--bundle", bundles / "rk3399", status=1)
    assert "compiled for rk3399 (aarch64" in refusal.stderr


@pytest.mark.parametrize(
    ("target", "core"),
    [("rk3399", "cortex-a72"), ("rk3399", "cortex-a53"), ("rk3588", "cortex-a76")],
)
def test_a_board_gives_the_known_outputs_and_the_engines_answers(
    bundles, on_core, knows_grace, tmp_path, target, core
):
    clip = write_video(tmp_path / "short.mp4", crossing()[:20])
    options = "--bundle", bundles / target, "--device", "cpu", "--jsonl", "-"
    done = on_core(core, "run", clip, *options)
    assert f"gives its known outputs. Embedding on the CPU ({target})" in done.stderr
    for line, expected in zip(done.stdout.splitlines(), knows_grace.analyze(clip), strict=True):
        faces = json.loads(line)["faces"]
        assert [face["person"] for face in faces] == ["Grace", None]
        for face, theirs in zip(faces, expected.faces, strict=True):
            assert face["box"] == pytest.approx(theirs.box, abs=0.5)


def test_an_rk3399_refuses_the_newer_boards_bundle(bundles, on_core):
    done = on_core("cortex-a72", "bench", "--bundle", bundles / "rk3588", status=1)
    assert "compiled for rk3588" in done.stderr


def test_a_board_without_its_driver_says_so(bundles, on_core):
    done = on_core("cortex-a72", "run", "0", "--bundle", bundles / "rk3399", status=1)
    assert "no OpenCL device" in done.stderr
