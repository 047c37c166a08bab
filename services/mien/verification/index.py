"""A shortlist of the enrolled faces nearest a query, from two bits for each number.

The numbers of a unit embedding are close to normal, so a fixed quantiser does nearly as well as
a trained one. It needs no rebuild as the gallery grows, and learns nothing of anyone in it.
"""

import faiss
import numpy as np
from numpy.typing import NDArray

from mien.core.arrays import Floats, Integers

# Lloyd and Max's four levels for a unit normal. Stored codes depend on them.
LEVELS = np.array([-1.510, -0.4528, 0.4528, 1.510])
_BOUNDS = (LEVELS[1:] + LEVELS[:-1]) / 2
_BIT_PLACES = np.array([1, 4, 16, 64], np.uint8)


def encode(vector: Floats) -> bytes:
    """Four numbers a byte, which is how FAISS packs two 4-bit codes of two numbers each."""
    levels = _BOUNDS.searchsorted(vector * len(vector) ** 0.5).astype(np.uint8)
    return bytes(levels.reshape(-1, 4) @ _BIT_PLACES)


class FaceIndex:
    def __init__(self, dimensions: int) -> None:
        self._dimensions = dimensions
        self._ids: Integers = np.empty(0, np.int64)
        self._scanner = faiss.IndexPQFastScan(self._codec())

    def __len__(self) -> int:
        return len(self._ids)

    def add(self, ids: Integers, codes: bytes) -> None:
        rows: NDArray[np.uint8] = np.frombuffer(codes, np.uint8).reshape(-1, self._dimensions // 4)
        codec = self._codec()
        if len(self):
            self._scanner.add(codec.sa_decode(rows))
        else:  # far quicker for a whole gallery
            codec.add_sa_codes(rows)
            self._scanner = faiss.IndexPQFastScan(codec)
        self._ids = np.concatenate([self._ids, ids])

    def remove(self, ids: Integers) -> None:
        gone = np.isin(self._ids, ids)
        if gone.any():
            self._scanner.remove_ids(np.flatnonzero(gone))
            self._ids = self._ids[~gone]

    def shortlist(self, query: Floats, count: int) -> Integers:
        if len(self) <= count:
            return self._ids
        _, places = self._scanner.search(query[None].astype(np.float32), count)
        nearest: Integers = self._ids[places[places >= 0]]
        return nearest

    def _codec(self) -> faiss.IndexPQ:
        pairs = self._dimensions // 2
        codec = faiss.IndexPQ(self._dimensions, pairs, 4, faiss.METRIC_INNER_PRODUCT)
        grid = np.array([(first, second) for second in LEVELS for first in LEVELS])
        centroids = np.tile(grid.ravel() / self._dimensions**0.5, pairs).astype(np.float32)
        faiss.copy_array_to_vector(centroids, codec.pq.centroids)
        codec.is_trained = True
        return codec
