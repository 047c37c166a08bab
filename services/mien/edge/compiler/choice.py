"""Which models go into a bundle."""

from pathlib import Path

from mien.core.errors import ModelError
from mien.models.files import read_file
from mien.models.registry import SFACE
from mien.models.trained import AddedEmbedder, AnyEmbedder, Kind, Shelf, TrainedModel, shipped_model
from mien.shelf.models import parts_of


def chosen_models(shelf: Shelf, embedder: str | None) -> tuple[AnyEmbedder, TrainedModel]:
    """The active ones, unless another embedder is named, or its file is given."""
    active = {each.card.kind: each.name for each in shelf.listing() if each.active}
    expression = active[Kind.EXPRESSION]
    return (
        _embedder(shelf, embedder or active[Kind.EMBEDDER]),
        shelf.stored(expression) if parts_of(expression)[1] else shipped_model(),
    )


def _embedder(shelf: Shelf, given: str) -> AnyEmbedder:
    if Path(given).suffix:
        model, name = read_file(Path(given)), "downloaded"
    elif parts_of(given) == (Kind.EMBEDDER, 0):
        return SFACE
    else:
        name = (model := shelf.stored(given)).name
    if not model.card.dimensions:
        raise ModelError(f"{given} is not an embedder")
    if not model.card.calibration:
        raise ModelError(
            f"{given} cannot tell people apart, and so has no threshold; "
            "train it for longer, or on more people"
        )
    return AddedEmbedder(name, model.card, model.onnx)
