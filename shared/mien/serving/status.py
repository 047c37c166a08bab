"""Errors on the wire. The caller raises the same class, with the same message."""

from collections.abc import Iterator
from contextlib import contextmanager

import grpc
from grpc import StatusCode

from mien.core import errors
from mien.core.errors import MienError

KIND_KEY = "mien-error"
MAX_TEXT_BYTES = 2000  # gRPC escapes it into a header, and drops those over 8 kB

# An error's nearest class here gives its code.
_CODES: dict[type, StatusCode] = {
    MienError: StatusCode.INVALID_ARGUMENT,
    errors.UnknownPersonError: StatusCode.NOT_FOUND,
    errors.UnknownPhotoError: StatusCode.NOT_FOUND,
    errors.UnknownCameraError: StatusCode.NOT_FOUND,
    errors.UnknownJobError: StatusCode.NOT_FOUND,
    errors.NameTakenError: StatusCode.ALREADY_EXISTS,
    errors.AccessError: StatusCode.UNAUTHENTICATED,
    errors.ForbiddenHostError: StatusCode.PERMISSION_DENIED,
    errors.TooLargeError: StatusCode.RESOURCE_EXHAUSTED,
    errors.BusyError: StatusCode.RESOURCE_EXHAUSTED,
    errors.ModelError: StatusCode.FAILED_PRECONDITION,
    errors.CursorError: StatusCode.OUT_OF_RANGE,
    errors.DeadlineError: StatusCode.DEADLINE_EXCEEDED,
    errors.UnavailableError: StatusCode.UNAVAILABLE,
    errors.ServerError: StatusCode.INTERNAL,
}
_KINDS = {name: kind for name, kind in vars(errors).items() if isinstance(kind, type)}


def code_of(error: MienError) -> StatusCode:
    return next(_CODES[kind] for kind in type(error).__mro__ if kind in _CODES)


def as_text(words: object, limit: int = MAX_TEXT_BYTES) -> str:
    """Protobuf takes only valid UTF-8, which a file's name need not be."""
    return str(words).encode(errors="replace")[:limit].decode(errors="ignore")


def rebuilt(kind: str, message: str) -> MienError:
    error: MienError = _KINDS.get(kind, errors.ServerError)(message)
    return error


def error_of(failure: grpc.RpcError, peer: str) -> MienError:
    """What the service raised, or else what went wrong on the way to `peer`."""
    code, details = failure.code(), failure.details() or ""
    for entry in failure.trailing_metadata() or ():
        if entry.key == KIND_KEY:
            return rebuilt(str(entry.value), details)
    if code is StatusCode.DEADLINE_EXCEEDED:
        return errors.DeadlineError(f"{peer} did not answer in time")
    if code is StatusCode.RESOURCE_EXHAUSTED:
        return errors.TooLargeError(f"{peer} refused it: {details}")
    if code is StatusCode.UNIMPLEMENTED:
        return errors.ServerError(f"{peer} is not a Mien gateway, or is an older one")
    return errors.UnavailableError(f"no connection to {peer}: {details}")


@contextmanager
def calling(peer: str) -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as failure:
        raise error_of(failure, peer) from None
