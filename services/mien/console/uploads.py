"""How much may be sent. An upload lies in a file without a name, until its request ends."""

from collections.abc import Mapping

from fastapi import HTTPException, UploadFile
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mien.console.answers import status_of
from mien.core.environment import variable
from mien.core.errors import BusyError, MienError, TooLargeError
from mien.media.photos import PhotoBytes
from mien.serving.pictures import MAX_IMAGE_BYTES
from mien.serving.status import as_text

MEGABYTE = 10**6
DEFAULT_UPLOAD_MB = 8000
PLAIN_BYTES = 64_000
MOST_UPLOADS = 8


def upload_limit() -> int:
    """In bytes, for one upload and for all that are in hand together."""
    return MEGABYTE * (variable("MIEN_UPLOAD_MB", _positive) or DEFAULT_UPLOAD_MB)


def name_of(file: UploadFile) -> str:
    name = (file.filename or "the upload").replace("%22", '"')  # as a browser's form escapes it
    return as_text(name, limit=255)


def photo_in(file: UploadFile) -> PhotoBytes:
    if (file.size or 0) > MAX_IMAGE_BYTES:
        most = MAX_IMAGE_BYTES // MEGABYTE
        raise TooLargeError(f"{name_of(file)}: larger than the limit of {most} MB for a photo")
    file.file.seek(0)
    return PhotoBytes(file.file.read(), name_of(file))


class UploadLimits:
    """Counts what arrives, since a request need not say its length."""

    def __init__(self, app: ASGIApp, limits: Mapping[str, int]) -> None:
        """`limits` has the bytes that may be posted to each path that takes files."""
        self._app = app
        self._limits = limits
        self._room = max(limits.values())
        self._held: dict[object, int] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        limit, upload = self._limits.get(scope["path"], PLAIN_BYTES), object()
        promised, size = int(Headers(scope=scope).get("content-length", 0)), 0

        async def receive_within_limits() -> Message:
            nonlocal size
            self._admit(upload, promised, limit, size)  # before the sender is told to go ahead
            message = await receive()
            size += len(message.get("body", b""))
            self._admit(upload, promised, limit, size)
            return message

        try:
            await self._app(scope, receive_within_limits, send)
        finally:
            self._held.pop(upload, None)

    def _admit(self, upload: object, promised: int, limit: int, size: int) -> None:
        size = max(size, promised)
        if size > limit:
            _refuse(TooLargeError(f"larger than the console's limit of {limit / MEGABYTE:,g} MB"))
        if size > max(self._held.get(upload, 0), PLAIN_BYTES):
            self._held[upload] = size
            if len(self._held) > MOST_UPLOADS or sum(self._held.values()) > self._room:
                _refuse(BusyError("the console is busy with other uploads; try again shortly"))


def _refuse(error: MienError) -> None:
    """FastAPI lets no other kind of error out of the reading of a body."""
    raise HTTPException(status_of(error), str(error))


def _positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError("not a size")
    return number
