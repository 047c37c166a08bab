"""A shelf on which a bundle's models are always the active ones."""

from dataclasses import dataclass

from mien.edge.bundle import Manifest
from mien.models.registry import SFACE
from mien.models.trained import AddedEmbedder, AnyEmbedder, Kind, TrainedModel
from mien.shelf.models import ModelShelf
from mien.store.database import Database


@dataclass(frozen=True)
class _CompiledEmbedder(AddedEmbedder):
    id: str = ""


class BundleShelf(ModelShelf):
    def __init__(self, database: Database, manifest: Manifest) -> None:
        super().__init__(database)
        self._manifest = manifest

    def active_name(self, kind: Kind = Kind.EXPRESSION) -> str:
        return kind

    def model(self, name: str) -> TrainedModel:
        return TrainedModel(*self._manifest.expression, onnx=b"")

    def embedder(self, name: str) -> AnyEmbedder:
        if not self._manifest.embedder:
            return SFACE
        # Under its own id, it would pass for a model that was removed from this database.
        return _CompiledEmbedder(
            *self._manifest.embedder, b"", f"edge-{self._manifest.embedder_id}"
        )
