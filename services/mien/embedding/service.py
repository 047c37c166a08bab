"""Embedding, over gRPC and the bus."""

from mien.core.stages import Embedder
from mien.serving.calls import Call
from mien.serving.wire import check_model, requested_crops
from mien.v1.embedding_pb2 import EmbedRequest, EmbedResponse, Vector


class EmbeddingService:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    def embed(self, request: EmbedRequest, call: Call) -> EmbedResponse:
        model = self._embedder.model_id
        check_model(request.model, model)
        crops = requested_crops(request.crops)
        with call.turn():
            vectors = self._embedder.embed(crops, mirrored=request.mirrored)
        return EmbedResponse(vectors=[Vector(values=row, model=model) for row in vectors.tolist()])
