"""The forms of answer that routes share: errors, pictures and long streams."""

from base64 import b64encode
from collections.abc import Generator
from http import HTTPStatus

import anyio
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel, Field
from starlette.types import Receive, Scope, Send

from mien.core import errors
from mien.core.errors import MienError
from mien.serving.status import as_text

# An error's nearest class here gives its status.
_STATUSES: dict[type, HTTPStatus] = {
    MienError: HTTPStatus.BAD_REQUEST,
    errors.ForbiddenHostError: HTTPStatus.FORBIDDEN,
    errors.UnknownPersonError: HTTPStatus.NOT_FOUND,
    errors.UnknownPhotoError: HTTPStatus.NOT_FOUND,
    errors.UnknownCameraError: HTTPStatus.NOT_FOUND,
    errors.UnknownJobError: HTTPStatus.NOT_FOUND,
    errors.NameTakenError: HTTPStatus.CONFLICT,
    errors.TooLargeError: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    errors.AccessError: HTTPStatus.BAD_GATEWAY,  # the stack refused the console, not the browser
    errors.ServerError: HTTPStatus.BAD_GATEWAY,
    errors.UnavailableError: HTTPStatus.SERVICE_UNAVAILABLE,
    errors.DeadlineError: HTTPStatus.GATEWAY_TIMEOUT,
}


class Refusal(BaseModel):
    error: str = Field(description="Written for a person to read.")


def refusal(status: int, reason: object) -> JSONResponse:
    challenge = {"WWW-Authenticate": "Bearer"} if status == HTTPStatus.UNAUTHORIZED else None
    return JSONResponse({"error": as_text(reason)}, status, challenge)


def status_of(error: MienError) -> HTTPStatus:
    return next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)


def data_url(picture: bytes, kind: str) -> str:
    """A picture travels inside its answer, and so needs no address, cache or cookie."""
    return f"data:image/{kind};base64,{b64encode(picture).decode()}"


class Stream(StreamingResponse):
    """Ends the work behind it as soon as its reader leaves."""

    def __init__(self, pieces: Generator[bytes, None, None], media_type: str) -> None:
        super().__init__(pieces, media_type=media_type)
        self._pieces = pieces

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(self._pieces.close)
