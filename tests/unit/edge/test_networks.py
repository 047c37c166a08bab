"""What TVM compiles gives what onnxruntime does, on the CPU and through OpenCL."""

import numpy as np
import onnx
import pytest
import torch
from torch import nn

from examples.scenes import scene
from mien.core.arrays import unit
from mien.core.concurrency import map_ordered
from mien.core.errors import ModelError
from mien.detection.yunet import YuNet
from mien.edge.bundle import Bundle, Role
from mien.edge.compiler.build import compile_network
from mien.edge.cpu import CpuNetwork
from mien.edge.processors import PROCESSORS, host_target
from mien.edge.runtime import BundleRuntime
from mien.media.photos import read_photo
from mien.models.registry import SFACE
from mien.models.trained import BareModel
from mien.training.export import to_onnx
from mien.training.nets.attention import GlobalContext
from mien.training.nets.resnet import resnet

HOST = PROCESSORS[host_target()]


@pytest.fixture(scope="module")
def compiled(bundle):
    return BundleRuntime(Bundle(bundle), "cpu")


@pytest.fixture(scope="module")
def crops(detector, media):
    photos = (read_photo(media / f"{who}.jpg") for who in ("grace", "eileen"))
    return np.concatenate([detector.detect(photo).crops for photo in photos])


@pytest.mark.parametrize("device", ["cpu", "opencl"])
def test_the_embedder_agrees(compiled, runtime, crops, device):
    ours, theirs = compiled.network(Role.EMBEDDER, device), runtime.load(SFACE)
    assert ((unit(ours(crops)) * unit(theirs(crops))).sum(axis=1) > 0.9999).all()
    at_once = np.concatenate(list(map_ordered(ours, [crop[None] for crop in crops] * 2)))
    assert np.array_equal(at_once, np.tile(ours(crops), (2, 1)))


@pytest.mark.parametrize("device", ["cpu", "opencl"])
@pytest.mark.parametrize("size", [(96, 96), (160, 288), (640, 384)])
def test_the_detector_agrees_at_any_size(compiled, yunet, size, device):
    width, height = size
    images = np.array(
        [scene((who, width // 2, height // 2, 60), size=size) for who in ("grace", "eileen")]
    )
    found, ours = YuNet(compiled.network(Role.DETECTOR, device))(images, 0.6)
    expected, theirs = yunet(images, 0.6)
    assert set(found) == {0, 1}
    assert np.array_equal(found, expected)
    assert abs(ours.boxes - theirs.boxes).max() < 0.5
    assert abs(ours.landmarks - theirs.landmarks).max() < 0.5


def test_a_size_that_was_not_compiled_for_is_refused(compiled):
    for role, side in (Role.DETECTOR, 100), (Role.EMBEDDER, 96):
        with pytest.raises(ModelError, match="not compiled for"):
            compiled.network(role, "cpu")(np.zeros((1, side, side, 3), np.uint8))


@pytest.mark.parametrize("role", Role)
def test_a_plan_suits_a_mali_and_shares_its_buffers(compiled, role):
    plan = compiled.bundle.plan(role)
    assert max(np.prod(launch.group_size) for launch in plan.launches) <= 64
    assert "__local" not in compiled.bundle.kernels(role)
    assert len(plan.scratch) <= 2 + len(plan.launches) // 8


def test_a_resnet_with_attention_agrees(runtime, crops, tmp_path):
    torch.manual_seed(0)
    network = resnet(18, width=8)
    network.insert(3, nn.Sequential(nn.Conv2d(8, 32, 1), GlobalContext(32), nn.Conv2d(32, 8, 1)))
    for weights in network[3].parameters():
        nn.init.normal_(weights, std=0.2)
    model = BareModel("resnet", to_onnx(network, torch.tensor(crops).permute(0, 3, 1, 2).float()))
    library, _, plan, arrays = compile_network(model, HOST, runtime)
    (tmp_path / "resnet.so").write_bytes(library)
    ours = CpuNetwork(tmp_path / "resnet.so", plan, arrays.weights)
    assert np.allclose(ours(crops), runtime.load(model)(crops), atol=1e-4)


def test_a_layer_without_a_schedule_is_named(runtime):
    text = """<ir_version: 8, opset_import: ["" : 17]>
    wide (float[1, 1, 8, 8] faces) => (float[1, 1, 6, 6] out)
    <float[1, 1, 2, 2] weights = {1, 2, 3, 4}>
    { out = Conv <dilations = [2, 2]> (faces, weights) }"""
    model = BareModel("odd-1", onnx.parser.parse_model(text).SerializeToString())
    with pytest.raises(ModelError, match="odd-1 cannot be compiled: it has a dilated convolution"):
        compile_network(model, HOST, runtime)
