"""From crops to a probability for each expression."""

import numpy as np

from mien.core.arrays import Floats, Pixels
from mien.core.concurrency import map_ordered
from mien.core.errors import ModelError
from mien.core.expressions import LABELS
from mien.expression.framing import FACE_SIDE, grey, inner_faces
from mien.models.registry import SFACE_TRUNK
from mien.models.runtime import Runtime
from mien.models.trained import Kind, TrainedModel
from mien.shelf.active import Active
from mien.shelf.models import ModelShelf


class Classifier:
    def __init__(self, model: TrainedModel, runtime: Runtime) -> None:
        self.name = model.name
        self._network = runtime.load(model)
        self._trunk = runtime.load(SFACE_TRUNK) if model.card.on_trunk else None

    def read(self, crops: Pixels) -> Floats:
        return self.read_grey([grey(crop) for crop in crops])

    def read_grey(self, crops: Pixels | list[Pixels]) -> Floats:
        rows = list(map_ordered(self._logits, inner_faces(crops)[:, None]))
        logits = np.array(rows).reshape(-1, len(LABELS))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        probabilities: Floats = odds / odds.sum(axis=1, keepdims=True)
        return probabilities

    def try_out(self) -> None:
        """Refuse a file that loads, and yet does not turn a face into seven numbers."""
        try:
            logits = self._logits(np.zeros((1, FACE_SIDE, FACE_SIDE, 1), np.uint8))
        except Exception as error:  # onnxruntime's errors share no base class
            raise ModelError(f"{self.name} does not take a face: {error}") from error
        if logits.shape != (1, len(LABELS)) or not np.isfinite(logits).all():
            raise ModelError(f"{self.name} does not give a number for each expression")

    def _logits(self, face: Pixels) -> Floats:
        return self._network(self._trunk(face).transpose(0, 2, 3, 1) if self._trunk else face)


class ActiveClassifier(Active[Classifier]):
    """A camera that is running takes up a newly activated model."""

    def __init__(self, shelf: ModelShelf, runtime: Runtime) -> None:
        super().__init__(
            shelf, Kind.EXPRESSION, lambda name: Classifier(shelf.model(name), runtime)
        )

    def read(self, crops: Pixels) -> Floats:
        return self.current().read(crops)
