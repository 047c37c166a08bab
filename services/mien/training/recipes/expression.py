"""What the expression recipes share: labelled faces in, a probability for each class out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mien.core.arrays import Pixels
from mien.core.concurrency import map_ordered
from mien.core.expressions import LABELS
from mien.evaluation.expression import score_expressions
from mien.evaluation.expression_faces import LabelledFaces
from mien.evaluation.splits import Split
from mien.expression.classifier import Classifier
from mien.expression.framing import inner_faces
from mien.models.registry import SFACE_TRUNK
from mien.models.runtime import Network
from mien.models.trained import Card, TrainedModel
from mien.shelf.models import ModelShelf
from mien.training.augmentation import varied
from mien.training.calibration import calibrate
from mien.training.export import to_onnx
from mien.training.loop import DEVICE, Batch
from mien.training.material import Subject
from mien.training.nets.expression_net import ExpressionNet
from mien.training.recipes.recipe import JUDGING_BATCH, Product, Recipe


@dataclass(kw_only=True)
class ExpressionRecipe(Recipe[ExpressionNet]):
    faces: LabelledFaces

    vote_weight: float = 0.0
    """How much of a face's target is FER+'s votes, where it has some, and not its label."""

    on_trunk = False
    """Whether the network reads the embedder's trunk, and not the pixels."""
    layer_options: ClassVar[tuple[str, ...]] = ()
    """The options that shape the network, which a model that starts from this one inherits."""
    learns_from = Subject.EXPRESSIONS

    def plan(self, random: np.random.Generator) -> Sequence[Any]:
        return self.in_batches(random.permutation(len(self.training)))

    def batch(self, planned: Any, random: np.random.Generator) -> Batch:
        faces = self.training[planned]
        return self.inputs([varied(crop, random) for crop in faces.crops]), self.targets(faces)

    def loss(self, network: ExpressionNet, batch: Batch) -> Tensor:
        inputs, targets = batch
        return functional.cross_entropy(network(inputs), targets)

    def validate(self, network: ExpressionNet) -> float:
        faces = self.faces.of(Split.VALIDATION)
        return float((self.logits(network, faces.crops).argmax(1).numpy() == faces.labels).mean())

    def finish(self, network: ExpressionNet, card: Card, shelf: ModelShelf) -> Product:
        held_out, test = self.faces.of(Split.VALIDATION), self.faces.of(Split.TEST)
        logits = self.logits(network, held_out.crops)
        calibrate(network.classifier, logits, torch.from_numpy(held_out.labels))
        onnx = to_onnx(network, self.inputs(held_out.crops[:4]))
        new = TrainedModel(card.recipe, replace(card, on_trunk=self.on_trunk), onnx)
        ours, theirs = (
            score_expressions(new.name, Classifier(model, self.runtime), test)
            for model in (new, shelf.model(shelf.active_name()))
        )
        card = replace(new.card, score=round(ours.figures["accuracy"], 4))
        figures = {**ours.figures, "active_model_accuracy": theirs.figures["accuracy"]}
        return Product(replace(new, card=card), replace(ours, figures=figures))

    @cached_property
    def training(self) -> LabelledFaces:
        return self.faces.of(Split.TRAINING)

    def inputs(self, crops: Pixels | list[Pixels]) -> Tensor:
        faces = inner_faces(crops)
        if self.on_trunk:  # one at a time, which stays in the processor's cache
            return torch.from_numpy(np.concatenate(list(map(self._trunk, faces[:, None]))))
        return torch.from_numpy(faces).permute(0, 3, 1, 2).float()

    @torch.no_grad()
    def logits(self, network: ExpressionNet, crops: Pixels) -> Tensor:
        parts = (crops[at : at + JUDGING_BATCH] for at in range(0, len(crops), JUDGING_BATCH))
        network, inputs = network.to(DEVICE), map_ordered(self.inputs, parts)
        return torch.cat([network(each.to(DEVICE)).cpu() for each in inputs])

    def targets(self, faces: LabelledFaces) -> Tensor:
        totals = faces.votes.sum(axis=1, keepdims=True)
        weights = self.vote_weight * (totals > 0)
        labelled = np.eye(len(LABELS))[faces.labels]
        mixed = (1 - weights) * labelled + weights * faces.votes / np.maximum(totals, 1)
        return torch.from_numpy(mixed).float()

    @cached_property
    def _trunk(self) -> Network:
        return self.runtime.load(SFACE_TRUNK)
