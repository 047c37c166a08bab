"""What the console is a face for: the embedded engine, or a stack."""

from dataclasses import dataclass
from typing import Annotated, Protocol

from fastapi import Depends, Request

from mien.gateway.messages import CameraState, Preview
from mien.pipeline.events import Event
from mien.pipeline.interface import Interface
from mien.training.client import TrainingClient


class Cameras(Protocol):
    """As a stack's `Client` has them."""

    def add_camera(self, name: str, address: str, *, expression: bool = False) -> CameraState: ...

    def cameras(self) -> list[CameraState]: ...

    def remove_camera(self, name: str) -> None: ...

    def preview(self, camera: str) -> Preview: ...

    def latest_events(self, limit: int) -> list[Event]: ...


@dataclass(frozen=True)
class Backend:
    mien: Interface
    cameras: Cameras
    trainer: TrainingClient | None
    """Only a stack has jobs."""


async def _backend_of(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


Served = Annotated[Backend, Depends(_backend_of)]
