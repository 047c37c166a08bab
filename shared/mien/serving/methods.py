"""A service's methods as functions from bytes to bytes, which any transport can serve."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from google.protobuf import descriptor_pool
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from mien.core.errors import RequestError
from mien.serving.calls import Call

M = TypeVar("M", bound=Message)


@dataclass(frozen=True)
class Method:
    descriptor: MethodDescriptor
    run: Callable[[Any, Call], Any]
    """Takes and gives bytes, or an iterator of bytes where the method has a stream."""

    @property
    def name(self) -> str:
        return f"{self.descriptor.containing_service.name}/{self.descriptor.name}"


def declared_by(service: str) -> list[MethodDescriptor]:
    """The methods of a service whose generated module has been imported."""
    return list(descriptor_pool.Default().FindServiceByName(f"mien.v1.{service}").methods)


def path_of(method: MethodDescriptor) -> str:
    return f"/{method.containing_service.full_name}/{method.name}"


def shape_of(method: MethodDescriptor) -> str:
    """As gRPC's own functions spell it: `unary_unary`, `unary_stream` and so on."""
    sides = method.client_streaming, method.server_streaming
    return "_".join("stream" if is_stream else "unary" for is_stream in sides)


def methods_of(implementation: object, *services: str) -> list[Method]:
    """`ListPeople` is served by `list_people(request, call)`, which takes and gives messages."""
    return [_bound(each, implementation) for name in services for each in declared_by(name)]


def parse(kind: type[M], data: bytes) -> M:
    try:
        return kind.FromString(data)
    except DecodeError:
        raise RequestError(f"the message is not a {kind.__name__}") from None


def _bound(method: MethodDescriptor, implementation: object) -> Method:
    handle = getattr(implementation, re.sub(r"\B([A-Z])", r"_\1", method.name).lower())
    kind = GetMessageClass(method.input_type)

    def run(given: Any, call: Call) -> Any:
        if method.client_streaming:
            answer = handle((parse(kind, data) for data in given), call)
        else:
            answer = handle(parse(kind, given), call)
        if method.server_streaming:
            return (message.SerializeToString() for message in answer)
        return answer.SerializeToString()

    return Method(method, run)
