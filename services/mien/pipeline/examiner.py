"""Getting a track's crop embedded: at once, or in the background while the video goes on."""

from collections.abc import Mapping
from concurrent.futures import Executor, Future
from typing import NamedTuple, Protocol

from mien.core.arrays import Floats
from mien.core.faces import Faces, TrackedFrame
from mien.core.stages import Embedder


class Evidence(NamedTuple):
    embedding: Floats
    quality: float


class Examiner(Protocol):
    def examine(self, tracked: TrackedFrame, wanted: Mapping[int, bool]) -> dict[int, Evidence]:
        """Called for every frame, with the rows to embed, and whether with their mirror image.

        Gives, by row, what has been learned of the frame's faces since the last call.
        """


class AtOnce:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    def examine(self, tracked: TrackedFrame, wanted: Mapping[int, bool]) -> dict[int, Evidence]:
        found: dict[int, Evidence] = {}
        for mirrored in set(wanted.values()):
            rows = [row for row in wanted if wanted[row] == mirrored]
            found |= zip(
                rows, _evidence(self._embedder, tracked.faces[rows], mirrored), strict=True
            )
        return found


class InBackground:
    """A worker takes the next face when it is idle. Each track has at most one waiting."""

    def __init__(self, embedder: Embedder, worker: Executor) -> None:
        self._embedder = embedder
        self._worker = worker
        self._pending: dict[int, Future[list[Evidence]]] = {}

    def examine(self, tracked: TrackedFrame, wanted: Mapping[int, bool]) -> dict[int, Evidence]:
        # A crop from before a doubt says nothing of who the track is now.
        for track in (*tracked.ended, *(tracked.tracks[row] for row in tracked.doubted)):
            if stale := self._pending.pop(track, None):
                stale.cancel()
        found = {}
        for row, track in enumerate(tracked.tracks):
            if track in self._pending:
                if self._pending[track].done():
                    (found[row],) = self._pending.pop(track).result()
            elif row in wanted:
                work = _evidence, self._embedder, tracked.faces[[row]], wanted[row]
                self._pending[track] = self._worker.submit(*work)
        return found


def _evidence(embedder: Embedder, faces: Faces, mirrored: bool) -> list[Evidence]:
    embeddings = embedder.embed(faces.crops, faces.yaws, mirrored=mirrored)
    return list(map(Evidence, embeddings, faces.qualities.tolist()))
