"""The identity methods' losses and blocks, against values worked out without them."""

import math

import numpy as np
import pytest
import torch
from scipy.signal import correlate
from scipy.special import expit, softmax

from mien.training.losses.identity import Centres, arcface, contrastive
from mien.training.nets import mobile, resnet
from mien.training.nets.attention import ATTENTION
from mien.training.nets.inception import inception_resnet_v1


def weights_in(network):
    return sum(each.numel() for each in network.parameters())


@pytest.mark.parametrize(
    ("degrees", "right"),
    [(60, math.cos(math.pi / 3 + 0.5)), (170, math.cos(math.radians(170)) - 0.5 * math.sin(0.5))],
)
def test_arcface(degrees, right):
    x, y = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    features, classes = 3 * torch.tensor([[x, y]]), torch.tensor([[2.0, 0], [0, 5]])
    loss = arcface(features, classes, torch.tensor([0]), scale=4, margin=0.5)
    assert loss.item() == pytest.approx(math.log(1 + math.exp(4 * (y - right))), rel=1e-5)


def test_arcface_has_a_gradient_on_a_class_centre():
    features = torch.eye(2, requires_grad=True)
    arcface(features, torch.eye(2), torch.arange(2), 64, 0.5).backward()
    assert features.grad.isfinite().all()


def test_contrastive():
    second = torch.tensor([[0.3, 0.4], [0.6, 0], [3, 4]])
    loss = contrastive(torch.zeros(1, 2), second, torch.tensor([[True, False, False]]), margin=1)
    assert loss.item() == pytest.approx((0.5**2 + 0.4**2 + 0) / 3 / 2, rel=1e-4)


def test_centre_and_margin_losses():
    """The centres step to (0.5 * 6 / 3, 0) and (0, 0.5 * 8 / 2), which are the root of 5 apart."""
    centres, features = Centres(3, 2), torch.tensor([[2.0, 0], [4, 0], [0, 8]], requires_grad=True)
    scatter, crowding = centres(features, torch.tensor([0, 0, 2]), margin=9)
    assert (scatter.item(), crowding.item()) == pytest.approx(((4 + 16 + 64) / 12, (9 - 5) / 2))
    assert centres.centres.tolist() == [[1, 0], [0, 0], [0, 2]]
    crowding.backward()
    expected = [[-1 / 6, 2 / 6], [-1 / 6, 2 / 6], [1 / 4, -2 / 4]]
    assert features.grad.numpy() == pytest.approx(np.array(expected))
    assert centres(features, torch.tensor([0, 0, 2]), margin=1)[1] == 0
    assert centres(features, torch.tensor([1, 1, 1]), margin=9)[1] == 0


def perceptron(vector, *weights):
    for matrix, bias in zip(weights[:-2:2], weights[1:-2:2], strict=True):
        vector = np.maximum(matrix @ vector + bias, 0)
    return weights[-2] @ vector + weights[-1]


def cbam(maps, *weights):
    *channel, kernel, bias = weights
    gates = perceptron(maps.mean((1, 2)), *channel) + perceptron(maps.max((1, 2)), *channel)
    maps = maps * 2 * expit(gates)[:, None, None]
    pooled = zip((maps.mean(0), maps.max(0)), kernel[0], strict=True)
    return maps * 2 * expit(sum(correlate(each, part, "same") for each, part in pooled) + bias)


def se(maps, *weights):
    return maps * 2 * expit(perceptron(maps.mean((1, 2)), *weights))[:, None, None]


def gc(maps, key, _, down, down_bias, gain, shift, up, up_bias):
    places = maps.reshape(len(maps), -1)
    narrow = down @ (places @ softmax(key.ravel() @ places)) + down_bias
    narrow = (narrow - narrow.mean()) / np.sqrt(narrow.var() + 1e-5) * gain + shift
    return maps + (up @ np.maximum(narrow, 0) + up_bias)[:, None, None]


@pytest.mark.parametrize("by_hand", [cbam, se, gc])
def test_attention(by_hand):
    torch.manual_seed(0)
    block, maps = ATTENTION[by_hand.__name__](64).double(), torch.randn(2, 64, 3, 4).double()
    torch.testing.assert_close(block(maps), maps)
    weights = [each.data.normal_(0, 0.06).numpy() for each in block.parameters()]
    expected = np.array([by_hand(each, *weights) for each in maps.numpy()])
    assert abs(expected - maps.numpy()).max() > 0.05
    assert block(maps).detach().numpy() == pytest.approx(expected)


def test_shuffle():
    assert mobile.Shuffle(2)(torch.arange(6).view(1, 6, 1, 1)).flatten().tolist() == [
        0,
        3,
        1,
        4,
        2,
        5,
    ]


def test_the_networks_have_their_published_sizes():
    with torch.device("meta"):
        convolutions = [weights_in(resnet.resnet(depth, 64)[:-5]) for depth in (18, 34, 50)]
        assert convolutions == [11_176_512, 21_284_672, 23_508_032]
        assert resnet.resnet34_new(64)(torch.empty(2, 3, 112, 112)).shape == (2, 512)
        assert weights_in(mobile.mobilefacenet()) == pytest.approx(0.99e6, rel=0.01)
        assert weights_in(mobile.fnet()) < 0.55 * weights_in(mobile.mobilefacenet())
        inception = inception_resnet_v1()
        assert inception(torch.empty(2, 3, 160, 160)).shape == (2, 1792, 3, 3)
    # With its last layer, and VGGFace2's 8,631 classes, facenet-pytorch's has 27,910,327.
    assert weights_in(inception) + 1792 * 512 + 2 * 512 + 513 * 8631 == 27_910_327
    assert {"repeat_2.9.branch1.2.bn.bias", "mixed_7a.branch2.2.conv.weight"} < {
        *inception.state_dict()
    }
