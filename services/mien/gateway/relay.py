"""Passing a call on, unread, so that one address answers for every service."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor

from mien.gateway.replicas import Replicas
from mien.serving.calls import Call
from mien.serving.methods import Method, path_of, shape_of
from mien.serving.status import calling
from mien.v1 import (
    detection_pb2,
    embedding_pb2,
    expression_pb2,
    tracking_pb2,
    training_pb2,
    verification_pb2,
)

RELAYED: list[ServiceDescriptor] = [
    service
    for module in (
        detection_pb2,
        tracking_pb2,
        embedding_pb2,
        expression_pb2,
        verification_pb2,
        training_pb2,
    )
    for service in module.DESCRIPTOR.services_by_name.values()
]


def relayed_methods(replicas: Replicas) -> list[Method]:
    methods = [method for service in RELAYED for method in service.methods]
    return [Method(method, partial(relay, replicas, method)) for method in methods]


def relay(replicas: Replicas, method: MethodDescriptor, given: Any, call: Call) -> Any:
    answers = _answers(replicas, method, given, call)
    return answers if method.server_streaming else b"".join(answers)


def _answers(
    replicas: Replicas, method: MethodDescriptor, given: Any, call: Call
) -> Iterator[bytes]:
    service = method.containing_service.name.lower()
    with replicas.reserve(service, call) as peer, calling(peer.label):
        invoke = getattr(peer.channel, shape_of(method))(path_of(method))
        start = invoke if method.server_streaming else invoke.future
        onward = start(given, timeout=call.remaining)
        call.on_end(onward.cancel)
        yield from onward if method.server_streaming else [onward.result()]
