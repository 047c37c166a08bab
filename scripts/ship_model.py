"""Make a model that `mien train` registered the one that Mien ships."""

import json
import sys
from dataclasses import asdict

from mien.models.trained import SHIPPED
from mien.pipeline import Mien

with Mien() as mien:
    model = mien.shelf.model(sys.argv[1])
SHIPPED.write_bytes(model.onnx)
SHIPPED.with_suffix(".json").write_text(json.dumps(asdict(model.card), indent=2) + "\n")
