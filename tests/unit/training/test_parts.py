"""Blocks and losses against values worked out without them."""

import math

import numpy as np
import pytest
import torch
from scipy.linalg import logm

from mien.training.calibration import calibrate
from mien.training.losses.covariance import RIDGE, coral, log_euclidean
from mien.training.muon import orthogonalised
from mien.training.nets.m_densenet import m_densenet
from mien.training.nets.sge import SpatialGroupEnhance, sge_net


def noise(*shape, seed=0):
    return torch.tensor(np.random.default_rng(seed).normal(size=shape), requires_grad=True)


def test_sge_by_hand():
    """The mean vector is (2, 1), so the two places score 2 and 8, which normalise to -1 and 1."""
    block = SpatialGroupEnhance(groups=1)
    block.scale.data.fill_(math.log(3))
    block.shift.data.zero_()
    enhanced = block(torch.tensor([[[[1.0, 3.0]], [[0.0, 2.0]]]]))
    assert enhanced.flatten().tolist() == pytest.approx([1 / 4, 9 / 4, 0, 6 / 4], abs=1e-5)


def test_sge_keeps_its_groups_and_samples_apart():
    block, features = SpatialGroupEnhance(groups=3).double(), noise(2, 6, 4, 5)
    block.scale.data = noise(3, 1, 1, seed=1).data
    expected = features.detach().numpy().copy()
    for sample in expected:
        for number, group in enumerate(np.split(sample, 3)):
            likeness = np.einsum("chw,c->hw", group, group.mean(axis=(1, 2)))
            standard = (likeness - likeness.mean()) / np.sqrt(likeness.var() + 1e-5)
            group /= 1 + np.exp(-(block.scale[number].item() * standard + 1))
    np.testing.assert_allclose(block(features).detach(), expected)


def test_sge_has_a_gradient_on_a_flat_map():
    block = SpatialGroupEnhance(groups=2).double()
    block.scale.data.fill_(0.5)
    assert torch.autograd.gradcheck(
        block, torch.ones(1, 4, 2, 2).double().requires_grad_(), atol=1e-3
    )


def test_the_distances_by_hand():
    """The covariances are diag(2/3, 2/3) and diag(6, 2/3)."""
    source = torch.tensor([[1.0, 0], [-1, 0], [0, 1], [0, -1]])
    target = source * torch.tensor([3, 1]) + 7
    assert coral(source, target).item() == pytest.approx((6 - 2 / 3) ** 2 / 16)
    ratio = (6 + RIDGE) / (2 / 3 + RIDGE)
    assert log_euclidean(source, target).item() == pytest.approx(math.log(ratio) ** 2 / 16)


@pytest.mark.parametrize("rows", [3, 40], ids=["rank-deficient", "full rank"])
def test_log_euclidean_and_its_gradient(rows):
    source, target = noise(rows, 8), noise(rows, 8, seed=1)
    first, second = (logm(np.cov(each.detach().T) + RIDGE * np.eye(8)) for each in (source, target))
    expected = np.linalg.norm(first - second) ** 2 / (4 * 8**2)
    assert log_euclidean(source, target).item() == pytest.approx(expected)
    assert torch.autograd.gradcheck(log_euclidean, (source, target))


def test_log_euclidean_has_a_gradient_when_every_row_is_the_same():
    source = torch.ones(4, 8, requires_grad=True)
    log_euclidean(source, noise(4, 8)).backward()
    assert source.grad.isfinite().all()


@pytest.mark.parametrize(
    ("network", "layers", "millions"), [(m_densenet(1), 52, 0.3), (sge_net(), 11, 1.7)]
)
def test_the_networks_are_the_papers_size(network, layers, millions):
    weighted = [
        each for each in network.modules() if isinstance(each, torch.nn.Conv2d | torch.nn.Linear)
    ]
    assert len(weighted) == layers
    assert sum(each.numel() for each in network.parameters()) / 1e6 == pytest.approx(
        millions, abs=0.06
    )
    assert network(torch.zeros(2, 1, 48, 48)).shape == (2, 7)


def test_calibration_makes_a_classifier_as_sure_as_it_is_right():
    layer = torch.nn.Linear(1, 2)
    layer.weight.data, layer.bias.data = torch.tensor([[5.0], [0]]), torch.zeros(2)
    inputs = torch.ones(100, 1)
    calibrate(layer, layer(inputs), torch.tensor([0] * 80 + [1] * 20))
    assert layer(inputs).softmax(1)[0, 0].item() == pytest.approx(0.8, abs=0.01)


def test_muon_keeps_a_gradients_directions_and_evens_their_lengths():
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(4, 9), full_matrices=False)
    evened = left.T @ orthogonalised(left * torch.tensor([50, 20, 5, 1]) @ right) @ right.T
    torch.testing.assert_close(evened, torch.eye(4), atol=0.35, rtol=0)
    torch.testing.assert_close(evened, evened.diag().diag(), atol=1e-4, rtol=0)
