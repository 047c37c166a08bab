"""Expression, over gRPC and the bus."""

from mien.core.expressions import LABELS
from mien.expression.classifier import ActiveClassifier
from mien.serving.calls import Call
from mien.serving.wire import requested_crops
from mien.v1.expression_pb2 import ReadRequest, ReadResponse
from mien.v1.results_pb2 import Look


class ExpressionService:
    def __init__(self, active: ActiveClassifier) -> None:
        self._active = active

    def read(self, request: ReadRequest, call: Call) -> ReadResponse:
        crops, classifier = requested_crops(request.crops), self._active.current()
        with call.turn():
            readings = classifier.read(crops)
        # Unrounded, so that what is smoothed from them is what the embedded engine gives.
        looks = [Look(label=LABELS[row.argmax()], probabilities=row.tolist()) for row in readings]
        return ReadResponse(looks=looks, model=classifier.name)
