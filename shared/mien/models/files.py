"""A trained model as one file: ONNX, with its card among the metadata."""

import json
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from mien.core.calibration import Calibration
from mien.core.errors import ModelError
from mien.models.trained import Card, TrainedModel

KEY = "mien"
VERSION = 1
MAX_BYTES = 2**29


def as_file(model: TrainedModel) -> bytes:
    graph = onnx.load_from_string(model.onnx)
    onnx.helper.set_model_props(
        graph, {KEY: json.dumps({"version": VERSION, **asdict(model.card)})}
    )
    contents: bytes = graph.SerializeToString()
    return contents


def check_size(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise ModelError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MiB")


def read_file(path: Path) -> TrainedModel:
    check_size(path)
    try:
        graph = onnx.load_from_string(contents := path.read_bytes())
        fields = json.loads({each.key: each.value for each in graph.metadata_props}[KEY])
        if fields.pop("version") > VERSION:
            raise ModelError(f"{path} was written by a newer Mien; upgrade to read it")
        card = Card(**fields | {"options": dict(fields["options"])})
        json.dumps(fields, allow_nan=False)
        if not (0 <= fields["score"] <= 1 and isinstance(card.network, str)):
            raise ValueError("not a card")
        if card.calibration is not None:
            Calibration(**fields["calibration"]).threshold(0.5)
        if card.gallery_until:
            card = replace(
                card,
                gallery_until=datetime.fromisoformat(card.gallery_until)
                .astimezone(UTC)
                .isoformat(),
            )
    except (DecodeError, ValueError, LookupError, TypeError, AttributeError):
        raise ModelError(
            f"{path}: not a model from `mien jobs download`; "
            "add any other embedder with `mien models add --people`"
        ) from None
    return TrainedModel(str(path), card, contents)
