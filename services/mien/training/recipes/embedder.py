"""What the embedder recipes share: people in, and a vector for each face out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from mien.core.arrays import Floats, Integers, Pixels, unit
from mien.core.spooling import spooled
from mien.embedding.embedder import FaceEmbedder
from mien.evaluation.admission import parts_strangers
from mien.evaluation.calibration import CHECK_RATE
from mien.evaluation.held_out import PairScores, cautious_calibration, clearly_beats, filmed
from mien.evaluation.people import People
from mien.evaluation.report import Report
from mien.evaluation.splits import Split
from mien.models.registry import SFACE
from mien.models.trained import AddedEmbedder, AnyEmbedder, Card, Kind
from mien.shelf.models import ModelShelf
from mien.training.export import to_onnx
from mien.training.loop import DEVICE, Net
from mien.training.material import Subject
from mien.training.recipes.recipe import JUDGING_BATCH, Product, Recipe


@dataclass(kw_only=True)
class EmbedderRecipe(Recipe[Net]):
    faces: People

    learns_from = Subject.PEOPLE
    activates_if_better: ClassVar[bool] = False

    @property
    def dimensions(self) -> int:
        return SFACE.dimensions

    def plan(self, random: np.random.Generator) -> Sequence[Any]:
        return self.in_batches(random.permutation(self.training))

    def validate(self, network: Net) -> float:
        return self.accuracy(network, self.faces.of(Split.VALIDATION))

    def finish(self, network: Net, card: Card, shelf: ModelShelf) -> Product:
        onnx = self.export(network)
        new = AddedEmbedder(card.recipe, replace(card, dimensions=self.dimensions), onnx)
        active = shelf.embedder(shelf.active_name(Kind.EMBEDDER))
        test = self.faces.of(Split.TEST)
        scores = partial(self._scores, test, filmed(test.crops))
        ours, theirs = scores(new), scores(active)
        known = theirs if active is SFACE else scores(SFACE)
        calibration = cautious_calibration(ours, known)
        accepted = float((ours[0].alike >= calibration.threshold(CHECK_RATE)).mean())
        is_usable = parts_strangers(calibration)
        is_better = is_usable and clearly_beats(ours, theirs)
        figures = {
            "people": len(np.unique(ours[0].owners)),
            "accuracy": ours[0].accuracy,
            "poor_camera_accuracy": ours[1].accuracy,
            "same_person_accepted": accepted,
            "active_model_accuracy": theirs[0].accuracy,
            "active_model_poor_camera_accuracy": theirs[1].accuracy,
            "calibrated": int(is_usable),
            "beats_active_model": int(is_better),
        }
        card = replace(
            new.card, score=round(accepted, 4), calibration=vars(calibration) if is_usable else None
        )
        activate = is_better and self.activates_if_better
        return Product(replace(new, card=card), Report(new.name, figures, []), activate)

    def served_part(self, network: Net) -> nn.Module:
        return network

    def export(self, network: Net) -> bytes:
        return to_onnx(self.served_part(network), self.inputs(self.faces.crops[:4]))

    @cached_property
    def training(self) -> Integers:
        return self.faces.rows(Split.TRAINING)

    @cached_property
    def labels(self) -> Integers:
        """For each training row of the faces, its person's number among the training people."""
        return np.unique(self.faces.owners[self.training]).searchsorted(self.faces.owners)

    @cached_property
    def sface_vectors(self) -> Floats:
        sface, rows = FaceEmbedder(SFACE, self.runtime), np.arange(len(self.faces))
        parts = (sface.embed(self.faces.crops[each]) for each in self.in_batches(rows))
        return spooled(parts, self.scratch)

    def inputs(self, crops: Pixels | list[Pixels]) -> Tensor:
        return torch.from_numpy(np.array(crops)).permute(0, 3, 1, 2).float()

    def accuracy(self, network: Net, people: People) -> float:
        vectors = self.vectors(network, self.inputs(people.crops))
        return PairScores.of(vectors, vectors, people.owners).accuracy

    @torch.no_grad()
    def vectors(self, network: Net, inputs: Tensor) -> Floats:
        part = self.served_part(network).to(DEVICE)
        outputs = [
            part(each.to(DEVICE).float()).cpu() for each in torch.split(inputs, JUDGING_BATCH)
        ]
        return unit(torch.cat(outputs).numpy())

    def _scores(self, test: People, poor_crops: Pixels, spec: AnyEmbedder) -> list[PairScores]:
        """The test people's photos against each other: as they are, and through a poor camera."""
        embedder = FaceEmbedder(spec, self.runtime)
        clean, poor = (embedder.embed(each, test.yaws) for each in (test.crops, poor_crops))
        return [PairScores.of(clean, probes, test.owners) for probes in (clean, poor)]
