"""Making a classifier as sure as it is right: temperature scaling (Guo et al., 2017)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

TEMPERATURES = torch.logspace(-0.5, 1, 151)


@torch.no_grad()
def calibrate(classifier: nn.Linear, logits: Tensor, labels: Tensor) -> None:
    """Scale the last layer by whatever best explains these held-out labels."""
    losses = torch.stack([functional.cross_entropy(logits / each, labels) for each in TEMPERATURES])
    for weights in classifier.parameters():
        weights.div_(TEMPERATURES[losses.argmin()].item())
