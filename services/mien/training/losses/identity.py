"""Losses that make an embedding tell people apart."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

CENTRE_RATE = 0.5


def arcface(
    features: Tensor, weights: Tensor, labels: Tensor, scale: float, margin: float
) -> Tensor:
    """Softmax on angles, with a margin added to the right class's (Deng et al., 2019)."""
    with torch.autocast(features.device.type, enabled=False):  # the scale would magnify rounding
        cosines = functional.normalize(features.float()) @ functional.normalize(weights).T
    right = cosines.gather(1, labels[:, None]).clamp(-1 + 1e-6, 1 - 1e-6)
    angles = right.acos() + margin
    # Past a half turn the cosine would rise again, and reward the worst faces.
    harder = torch.where(angles < math.pi, angles.cos(), right - margin * math.sin(margin))
    return functional.cross_entropy(scale * cosines.scatter(1, labels[:, None], harder), labels)


def contrastive(first: Tensor, second: Tensor, same: Tensor, margin: float) -> Tensor:
    """Over each of the first with each of the second (Hadsell, Chopra and LeCun, 2006)."""
    distances = torch.cdist(
        first.float(), second.float(), compute_mode="donot_use_mm_for_euclid_dist"
    )
    return torch.where(same, distances, (margin - distances).relu()).square().mean() / 2


class Centres(nn.Module):
    """Each class's centre, which moves by the centre loss's rule (Wen et al., 2016)."""

    centres: Tensor

    def __init__(self, classes: int, dimensions: int) -> None:
        super().__init__()
        self.register_buffer("centres", torch.zeros(classes, dimensions))

    def forward(self, features: Tensor, labels: Tensor, margin: float) -> tuple[Tensor, Tensor]:
        """The centre loss and the margin loss, and a step for the centres.

        Both are means over the features' numbers, which is the scale at which the paper's
        weights, 8 and 6, leave the softmax a say. The margin is taken between the centres after
        their step, through which its gradient reaches the features.
        """
        classes, rows, counts = labels.unique(return_inverse=True, return_counts=True)  # type: ignore[no-untyped-call]
        offsets = features.float() - self.centres[labels]
        pulls = offsets.new_zeros(len(classes), offsets.shape[1]).index_add(0, rows, offsets)
        moved = self.centres[classes] + CENTRE_RATE * pulls / (1 + counts[:, None])
        self.centres[classes] = moved.detach()
        shortfalls = (margin - functional.pdist(moved).square()).relu()
        crowding = shortfalls.sum() / max(len(shortfalls), 1) / offsets.shape[1]
        return offsets.square().mean() / 2, crowding
