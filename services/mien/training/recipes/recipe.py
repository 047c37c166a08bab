"""What every recipe has."""

from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from mien.core.arrays import Integers
from mien.core.settings import Settings
from mien.evaluation.report import Report
from mien.models.runtime import Runtime
from mien.models.trained import Card, TrainedModel
from mien.pipeline import Mien
from mien.shelf.models import ModelShelf
from mien.training.loop import Course, Net
from mien.training.material import Subject

JUDGING_BATCH = 64


class Product(NamedTuple):
    model: TrainedModel
    report: Report
    """Scored as it will be served, on a split that chose nothing."""
    activate: bool = False


@dataclass(kw_only=True)
class Recipe(Course[Net]):
    runtime: Runtime
    settings: Settings
    scratch: Path | None = None
    """A folder for large temporary files."""

    epochs: int
    batch_size: int
    learning_rate: float
    seed: int = 0

    learns_from: ClassVar[Subject]
    footage: ClassVar[str] = "refused"
    """Unlabelled footage is `refused`, `optional` or `needed`."""

    @classmethod
    def settle(cls, options: dict[str, Any], mien: Mien) -> dict[str, Any]:
        """Before any work: refuse the options that cannot be met, and pin those that may move."""
        return options

    @abstractmethod
    def finish(self, network: Net, card: Card, shelf: ModelShelf) -> Product:
        """Calibrate and export the network, and score it beside the active model."""

    def in_batches(self, rows: Integers) -> list[Integers]:
        """Evenly, since batch normalisation cannot take a last batch of one."""
        return np.array_split(rows, max(len(rows) // self.batch_size, 1))
