"""The stateless stages as the assembler knows them, answered from across the bus."""

import math
import time

import numpy as np
from google.protobuf.empty_pb2 import Empty

from mien.bus.connection import Bus
from mien.bus.queues import Queue
from mien.core.arrays import Floats, Pixels
from mien.core.calibration import Calibration
from mien.core.expressions import LABELS
from mien.core.results import Match
from mien.pipeline.analysis import Naming
from mien.serving.calls import Call
from mien.v1 import verification_pb2
from mien.v1.embedding_pb2 import EmbedRequest, EmbedResponse, Vector
from mien.v1.expression_pb2 import ReadRequest, ReadResponse
from mien.v1.verification_pb2 import GalleryFacts, SearchRequest
from mien.verification.messages import decode_match

QUEUED = "embedding", "expression", "verification"
FRESH_SECONDS = 0.25  # with the assembler's own pace, a change reaches a camera within a second


class RemoteStages:
    def __init__(self, bus: Bus) -> None:
        self.queues = {service: Queue(bus, service) for service in QUEUED}
        self._facts = -math.inf, GalleryFacts()

    def naming(self, call: Call, *, expression: bool) -> Naming:
        """For one call, and for the one model that the gallery has when it starts."""
        facts = self.facts(call)
        return Naming(
            _Embedder(self.queues["embedding"], facts.model, call),
            _Matcher(self, facts, call),
            _Reader(self.queues["expression"], call) if expression else None,
        )

    @property
    def model(self) -> str:
        """The gallery's embedder, when last heard of."""
        return self._facts[1].model

    def facts(self, call: Call) -> GalleryFacts:
        asked, facts = self._facts
        if (now := time.monotonic()) - asked > FRESH_SECONDS:
            (facts,) = self.queues["verification"].ask(
                "DescribeGallery", [Empty()], GalleryFacts, call
            )
            self._facts = now, facts
        return facts


class _Embedder:
    def __init__(self, queue: Queue, model_id: str, call: Call) -> None:
        self.model_id = model_id
        self._queue = queue
        self._call = call

    def embed(self, crops: Pixels, yaws: Floats | None = None, *, mirrored: bool = False) -> Floats:
        # One crop an entry, so that every idle worker gets a share.
        requests = [
            EmbedRequest(
                crops=[crop.tobytes()],
                yaws=[] if yaws is None else [yaws[row]],
                mirrored=mirrored,
                model=self.model_id,
            )
            for row, crop in enumerate(crops)
        ]
        answers = self._queue.ask("Embed", requests, EmbedResponse, self._call)
        return np.array([answer.vectors[0].values[:] for answer in answers], np.float32)


class _Reader:
    def __init__(self, queue: Queue, call: Call) -> None:
        self._queue = queue
        self._call = call

    def read(self, crops: Pixels) -> Floats:
        requests = [ReadRequest(crops=[crop.tobytes()]) for crop in crops]
        answers = self._queue.ask("Read", requests, ReadResponse, self._call)
        rows = [answer.looks[0].probabilities[:] for answer in answers]
        return np.array(rows, np.float32).reshape(-1, len(LABELS))


class _Matcher:
    def __init__(self, stages: RemoteStages, facts: GalleryFacts, call: Call) -> None:
        self._stages = stages
        self._model = facts.model
        self._calibration = Calibration(facts.stranger_centre, facts.stranger_spread)
        self._call = call

    def identify(
        self, embedding: Floats, *, share: float = 1, presumed: str | None = None
    ) -> Match:
        vector = Vector(values=embedding.tolist(), model=self._model)
        request = SearchRequest(vector=vector, share=share, presumed=presumed)
        queue = self._stages.queues["verification"]
        return decode_match(*queue.ask("Search", [request], verification_pb2.Match, self._call))

    def threshold(self, rate: float) -> float:
        return self._calibration.threshold(rate)

    def revision(self) -> int:
        return self._stages.facts(self._call).revision
