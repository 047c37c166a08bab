"""Embedding, over gRPC and the bus."""

from mien.core.errors import RequestError
from mien.core.stages import Embedder
from mien.serving.calls import Call
from mien.serving.wire import check_model, decode_crops
from mien.v1.embedding_pb2 import EmbedRequest, EmbedResponse, Vector

MAX_CROPS = 256


class EmbeddingService:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    def embed(self, request: EmbedRequest, call: Call) -> EmbedResponse:
        model = self._embedder.model_id
        check_model(request.model, model)
        if len(request.crops) > MAX_CROPS:
            raise RequestError(f"a call may have up to {MAX_CROPS} crops")
        with call.turn():
            vectors = self._embedder.embed(decode_crops(request.crops), mirrored=request.mirrored)
        return EmbedResponse(vectors=[Vector(values=row, model=model) for row in vectors.tolist()])
