"""Cameras and their events."""

from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from mien.console.answers import data_url
from mien.console.backend import Served
from mien.gateway.messages import CameraState
from mien.pipeline.events import Event
from mien.verification.records import USUAL_PAGE

router = APIRouter(tags=["Live"])

Name = Annotated[str, Query(description="A camera's name, in any letter case.")]


class NewCamera(BaseModel):
    name: str
    address: str = Field(description="rtsp:// or http://, with any login, which is never shown.")
    expression: bool = False


class Preview(BaseModel):
    picture: str
    width: int
    height: int
    frame: int
    faces: list[dict[str, Any]] = Field(description="Of that very frame, as in JSON Lines.")


@router.get("/cameras")
def list_cameras(backend: Served) -> list[CameraState]:
    """The cameras and their states."""
    return backend.cameras.cameras()


@router.post("/cameras")
def add_camera(backend: Served, camera: NewCamera) -> CameraState:
    """Watch a camera, from now on and across restarts."""
    return backend.cameras.add_camera(camera.name, camera.address, expression=camera.expression)


@router.delete("/camera", status_code=HTTPStatus.NO_CONTENT)
def remove_camera(backend: Served, name: Name) -> None:
    """Stop watching a camera. Its events stay until they expire."""
    backend.cameras.remove_camera(name)


@router.get("/camera/preview")
def preview_camera(backend: Served, name: Name) -> Preview:
    """A camera's latest picture, and who is in it."""
    preview = backend.cameras.preview(name)
    return Preview(
        picture=data_url(preview.jpeg, "jpeg"),
        width=preview.width,
        height=preview.height,
        frame=preview.result.frame,
        faces=[face.to_dict() for face in preview.result.faces],
    )


@router.get("/events")
def latest_events(backend: Served, limit: int = USUAL_PAGE) -> list[Event]:
    """The newest events of all cameras, oldest first."""
    return backend.cameras.latest_events(limit)
