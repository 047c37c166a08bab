"""How differently two batches of features vary. Both distances are over `4 d^2`."""

from typing import Any

import torch
from torch import Tensor

RIDGE = 1e-3  # a covariance of fewer rows than features has no logarithm without it
CLOSE = 1e-9


def coral(source: Tensor, target: Tensor) -> Tensor:
    """Deep CORAL (Sun and Saenko, 2016)."""
    return _distance(_covariance(source), _covariance(target))


def log_euclidean(source: Tensor, target: Tensor) -> Tensor:
    """The same between the covariances' logarithms, which weighs small variances like large."""
    ridge = RIDGE * torch.eye(source.shape[1], dtype=torch.float64, device=source.device)
    first, second = (_Logarithm.apply(_covariance(each) + ridge) for each in (source, target))  # type: ignore[no-untyped-call]
    return _distance(first, second)


def _covariance(features: Tensor) -> Tensor:
    return torch.cov(features.double().T)


def _distance(first: Tensor, second: Tensor) -> Tensor:
    return (first - second).square().mean() / 4


class _Logarithm(torch.autograd.Function):
    """Of a symmetric, positive matrix.

    torch's gradient of `eigh` divides by the gaps between eigenvalues, which a ridge leaves at
    zero. Daleckii and Krein's formula for the whole function has a limit there.
    """

    @staticmethod
    def forward(context: Any, matrix: Tensor) -> Tensor:
        values, vectors = torch.linalg.eigh(matrix)
        context.save_for_backward(values, vectors)
        logarithm: Tensor = vectors * values.log() @ vectors.T
        return logarithm

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        values, vectors = context.saved_tensors
        gaps = values[:, None] - values
        slopes = torch.where(
            gaps.abs() > CLOSE * values, (values.log()[:, None] - values.log()) / gaps, 1 / values
        )
        through: Tensor = vectors @ (slopes * (vectors.T @ gradient @ vectors)) @ vectors.T
        return through
