"""The shelf of trained models, as the gateway serves it and as a client sees it."""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import grpc
from google.protobuf.empty_pb2 import Empty

from mien.models.trained import Card, Listing, Shelf, TrainedModel
from mien.serving.calls import Call
from mien.serving.status import as_text
from mien.shelf.models import parts_of
from mien.v1.edge_pb2_grpc import EdgeStub
from mien.v1.models_pb2 import Model, ModelList, ModelName
from mien.v1.models_pb2_grpc import ModelsStub


class ModelsService:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def list_models(self, request: Empty, call: Call) -> ModelList:
        models = [
            Model(name=name, active=active, card=json.dumps(asdict(card)))
            for name, card, active in self._shelf.listing()
        ]
        return ModelList(models=models)

    def activate_model(self, request: ModelName, call: Call) -> Empty:
        self._shelf.activate(request.name)
        return Empty()

    def roll_back_model(self, request: Empty, call: Call) -> ModelName:
        return ModelName(name=self._shelf.roll_back())

    def remove_model(self, request: ModelName, call: Call) -> Empty:
        self._shelf.remove(request.name)
        return Empty()


class RemoteShelf:
    def __init__(self, channel: grpc.Channel, ask: Callable[[Any, object], Any]) -> None:
        self._models = ModelsStub(channel)
        self._edge = EdgeStub(channel)
        self._ask = ask

    def listing(self) -> list[Listing]:
        models = self._ask(self._models.ListModels, Empty()).models
        return [Listing(each.name, Card(**json.loads(each.card)), each.active) for each in models]

    def stored(self, name: str) -> TrainedModel:
        def fetch(request: ModelName, _timeout: float) -> bytes:
            return b"".join(chunk.data for chunk in self._edge.FetchModel(request))

        onnx = self._ask(fetch, ModelName(name=as_text(name)))
        listed = next(each for each in self.listing() if parts_of(each.name) == parts_of(name))
        return TrainedModel(listed.name, listed.card, onnx)

    def activate(self, name: str) -> None:
        self._ask(self._models.ActivateModel, ModelName(name=as_text(name)))

    def roll_back(self) -> str:
        return str(self._ask(self._models.RollBackModel, Empty()).name)

    def remove(self, name: str) -> None:
        self._ask(self._models.RemoveModel, ModelName(name=as_text(name)))
