"""ArcFace-style embedders, such as SFace (Zhong et al., 2021)."""

import numpy as np

from mien.core.arrays import Floats, Pixels, unit
from mien.core.concurrency import map_ordered
from mien.models.runtime import Runtime
from mien.models.trained import AnyEmbedder


class FaceEmbedder:
    def __init__(self, spec: AnyEmbedder, runtime: Runtime) -> None:
        self.model_id = spec.id
        self._network = runtime.load(spec)
        self._mean_face = np.zeros(spec.dimensions, np.float32)
        if spec.mean_face:
            self._mean_face = np.loadtxt(spec.mean_face, np.float32).ravel()

    def embed(self, crops: Pixels, *, mirrored: bool = False) -> Floats:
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
        return unit(unit(summed) - self._mean_face)
