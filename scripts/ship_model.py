"""Make a model that `mien train` registered one of those that Mien ships.

python scripts/ship_model.py NAME expression|frontal|fnet
"""

import json
import sys
from dataclasses import asdict

from mien.models.trained import SHIPPED
from mien.pipeline import Mien

_, name, role = sys.argv
with Mien() as mien:
    model = mien.shelf.stored(name)
(SHIPPED / f"{role}.onnx").write_bytes(model.onnx)
(SHIPPED / f"{role}.json").write_text(json.dumps(asdict(model.card), indent=2) + "\n")
