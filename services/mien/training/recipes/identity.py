"""An embedder from scratch, which learns by telling the training people apart."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mien.training.augmentation import varied
from mien.training.loop import Batch
from mien.training.losses.identity import Centres, arcface
from mien.training.nets import mobile, resnet
from mien.training.recipes.embedder import EmbedderRecipe

NetName: TypeAlias = Literal[
    "resnet18", "resnet34", "resnet50", "resnet34-new", "mobilefacenet", "fnet"
]
Objective: TypeAlias = Literal["softmax", "centre", "joint", "arcface"]

MOBILE_NETS = {"mobilefacenet": mobile.mobilefacenet, "fnet": mobile.fnet}


class Classifying(nn.Module):
    def __init__(self, embedder: nn.Module, dimensions: int, people: int) -> None:
        super().__init__()
        self.embedder = embedder
        self.classifier = nn.Linear(dimensions, people, bias=False)
        self.centres = Centres(people, dimensions)


@dataclass(kw_only=True)
class ArcFace(EmbedderRecipe[Classifying]):
    epochs: int = 36
    """The paper's 140,000 steps are 36 epochs of half a million photos."""
    batch_size: int = 128
    learning_rate: float = 0.1
    net: NetName = "resnet50"
    width: Literal[16, 32, 48, 64] = 64
    """Of a ResNet. Half is a quarter of the work."""
    objective: Objective = "arcface"
    solver: Literal["sgd", "adam"] = "sgd"
    scale: float = 64
    margin: float = 0.5
    centre_weight: float = 8
    spacing_weight: float = 6
    spacing: float = 250
    """The squared distance within which two people's centres repel each other."""

    bfloat16 = True

    @property
    def dimensions(self) -> int:
        return mobile.DIMENSIONS if self.net in MOBILE_NETS else resnet.DIMENSIONS

    def network(self) -> Classifying:
        if self.net in MOBILE_NETS:
            embedder = MOBILE_NETS[self.net]()
        elif self.net == "resnet34-new":
            embedder = resnet.resnet34_new(self.width)
        else:
            embedder = resnet.resnet(int(self.net.removeprefix("resnet")), self.width)
        return Classifying(embedder, self.dimensions, int(self.labels[self.training].max()) + 1)

    def served_part(self, network: Classifying) -> nn.Module:
        return network.embedder

    def optimiser(self, network: Classifying) -> torch.optim.Optimizer:
        if self.solver == "adam":
            return torch.optim.Adam(network.parameters(), weight_decay=2e-4, fused=True)
        return torch.optim.SGD(network.parameters(), momentum=0.9, weight_decay=5e-4, fused=True)

    def rate(self, epoch: float) -> float:
        cuts = sum(epoch >= share * self.epochs for share in (0.6, 0.85))
        return self.learning_rate * 0.1**cuts

    def batch(self, planned: Any, random: np.random.Generator) -> Batch:
        crops = [varied(crop, random) for crop in self.faces.crops[planned]]
        return self.inputs(crops), torch.from_numpy(self.labels[planned])

    def loss(self, network: Classifying, batch: Batch) -> Tensor:
        inputs, labels = batch
        features = network.embedder(inputs)
        if self.objective == "arcface":
            return arcface(features, network.classifier.weight, labels, self.scale, self.margin)
        loss = functional.cross_entropy(network.classifier(features), labels)
        if self.objective != "softmax":
            scatter, crowding = network.centres(features, labels, self.spacing)
            loss = loss + self.centre_weight * scatter
            if self.objective == "joint":
                loss = loss + self.spacing_weight * crowding
        return loss


@dataclass(kw_only=True)
class Joint(ArcFace):
    learning_rate: float = 1e-3
    net: NetName = "resnet34-new"
    objective: Objective = "joint"
    solver: Literal["sgd", "adam"] = "adam"
