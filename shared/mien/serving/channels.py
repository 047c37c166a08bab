"""Connections to a service."""

import re
from collections.abc import Callable
from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from mien.core.errors import SettingsError
from mien.serving.settings import DEFAULT_PORT, MAX_MESSAGE_BYTES, Credentials

TLS_SCHEME = "grpcs://"
OPTIONS = (
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # A host that vanishes closes no connection, so both ends ask.
    ("grpc.keepalive_time_ms", 3000),
    ("grpc.keepalive_timeout_ms", 5000),
    ("grpc.http2.ping_timeout_ms", 5000),
    ("grpc.http2.max_pings_without_data", 0),
)
_CLIENT_OPTIONS = (
    ("grpc.initial_reconnect_backoff_ms", 250),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.enable_retries", 0),  # they would keep a copy of every upload's start
    ("grpc.enable_http_proxy", 0),  # a proxy meant for the web must not be handed faces
)
_ADDRESS = re.compile(rf"({TLS_SCHEME})?([\w.-]+|\[[0-9a-fA-F:.]+\])(?::(\d{{1,5}}))?")


def open_channel(address: str, credentials: Credentials) -> grpc.Channel:
    """`HOST[:PORT]`, or `grpcs://HOST[:PORT]` for TLS."""
    if not (parts := _ADDRESS.fullmatch(address)):
        raise SettingsError(f"a server is HOST:PORT, or {TLS_SCHEME}HOST:PORT, not {address!r}")
    secure, host, port = parts.groups()
    target = f"dns:///{host}:{port or DEFAULT_PORT}"
    options: list[tuple[str, Any]] = [*OPTIONS, *_CLIENT_OPTIONS]
    if secure:
        if credentials.tls_name:
            options.append(("grpc.ssl_target_name_override", credentials.tls_name))
        trusted = credentials.tls_ca.read_bytes() if credentials.tls_ca else None
        channel = grpc.secure_channel(target, grpc.ssl_channel_credentials(trusted), options)
    else:
        channel = grpc.insecure_channel(target, options)
    return grpc.intercept_channel(channel, _Signer(credentials)) if credentials.token else channel


def is_ready(channel: grpc.Channel, timeout: float = 2) -> bool:
    health: Any = health_pb2_grpc.HealthStub(channel)  # its annotations leave out the methods
    try:
        answer = health.Check(health_pb2.HealthCheckRequest(), timeout)
    except grpc.RpcError:
        return False
    return bool(answer.status == health_pb2.HealthCheckResponse.SERVING)


class _Signer(
    grpc.UnaryUnaryClientInterceptor,
    grpc.UnaryStreamClientInterceptor,
    grpc.StreamUnaryClientInterceptor,
    grpc.StreamStreamClientInterceptor,
):
    """Adds the token to every call. gRPC's own call credentials work only under TLS."""

    def __init__(self, credentials: Credentials) -> None:
        self._metadata = (("authorization", credentials.authorization),)

    def _sign(self, continuation: Callable[..., Any], details: Any, request: Any) -> Any:
        return continuation(details._replace(metadata=self._metadata), request)

    intercept_unary_unary = intercept_unary_stream = _sign  # type: ignore[assignment]
    intercept_stream_unary = intercept_stream_stream = _sign  # type: ignore[assignment]
