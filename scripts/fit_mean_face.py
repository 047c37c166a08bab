"""Print SFace's mean embedding over the frontal photos of CFP's people 1 to 350.

python scripts/fit_mean_face.py CFP_FOLDER > shared/mien/models/sface_mean_face.txt
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from mien.embedding.embedder import FaceEmbedder
from mien.evaluation.subjects import SubjectEmbedder
from mien.models.registry import SFACE
from mien.models.runtime import OnnxRuntime
from mien.pipeline import Mien

mien = Mien()
uncentred = FaceEmbedder(replace(SFACE, mean_face=None), OnnxRuntime(mien.settings))
photos = sorted(Path(sys.argv[1]).glob("Data/Images/*/frontal/*.jpg"))
photos = [path for path in photos if int(path.parts[-3]) <= 350]
vectors = SubjectEmbedder(mien.detector(), uncentred).embed(photos)
np.savetxt(sys.stdout, vectors[vectors.any(axis=1)].mean(axis=0).reshape(-1, 8), fmt="%8.5f")
