"""Embedding, over gRPC and the bus."""

from collections.abc import Callable

import numpy as np

from mien.core.errors import RequestError
from mien.core.stages import Embedder
from mien.serving.calls import Call
from mien.serving.wire import check_model, requested_crops
from mien.v1.embedding_pb2 import EmbedRequest, EmbedResponse, Vector


class EmbeddingService:
    def __init__(self, embedder_for: Callable[[str], Embedder]) -> None:
        """`embedder_for` takes the model id that a request asks for, which may be empty."""
        self._embedder_for = embedder_for

    def embed(self, request: EmbedRequest, call: Call) -> EmbedResponse:
        embedder = self._embedder_for(request.model)
        check_model(request.model, model := embedder.model_id)
        crops = requested_crops(request.crops)
        yaws = np.array(request.yaws[:]) if request.yaws else None
        if yaws is not None and not (len(yaws) == len(crops) and (abs(yaws) <= 180).all()):
            raise RequestError("give no yaws, or one for each crop, from -180 to 180")
        with call.turn():
            vectors = embedder.embed(crops, yaws, mirrored=request.mirrored)
        return EmbedResponse(vectors=[Vector(values=row, model=model) for row in vectors.tolist()])
