"""ArcFace-style embedders, such as SFace (Zhong et al., 2021)."""

import numpy as np

from mien.core.arrays import Floats, Pixels, unit
from mien.core.concurrency import map_ordered
from mien.embedding.frontal import to_frontal
from mien.models.runtime import Runtime
from mien.models.trained import AnyEmbedder, networks_of


class FaceEmbedder:
    def __init__(self, spec: AnyEmbedder, runtime: Runtime, *, mapping: bool = True) -> None:
        """`mapping` says whether to use the embedder's frontal mapping, if it has one."""
        self.model_id = spec.id
        base, residual = networks_of(spec)
        self._network = runtime.load(base)
        self._residual = runtime.load(residual) if residual and mapping else None
        self._mean_face = np.zeros(spec.dimensions, np.float32)
        if base.mean_face:
            self._mean_face = np.loadtxt(base.mean_face, np.float32).ravel()

    def embed(self, crops: Pixels, yaws: Floats | None = None, *, mirrored: bool = False) -> Floats:
        """A unit vector for each crop.

        `mirrored` adds the mirror image's, at twice the cost. That is worth it for a photo that
        is embedded once and compared for ever.
        """
        if not len(crops):
            return np.empty((0, len(self._mean_face)), np.float32)
        views = np.concatenate([crops, crops[:, :, ::-1]]) if mirrored else crops
        # A batch is no faster than its crops one by one, which can share the cores.
        features = np.concatenate(list(map_ordered(self._network, views[:, None])))
        summed = features.reshape(-1, len(crops), features.shape[1]).sum(axis=0)
        vectors = unit(unit(summed) - self._mean_face)
        if self._residual is None or yaws is None:
            return vectors
        return to_frontal(self._residual, vectors, yaws)
