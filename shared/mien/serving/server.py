"""A gRPC server, with health checks, reflection, the token and limits."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import Gauge

from mien.core.errors import BusyError, MienError, SettingsError
from mien.serving.access import TokenCheck, refuse
from mien.serving.calls import Call, accounted
from mien.serving.channels import OPTIONS
from mien.serving.methods import Method, shape_of
from mien.serving.settings import ServerSettings, host_and_port

MAX_CALLS = 128  # of each method, so that no kind of call can crowd out another
SPARE_THREADS = 32  # for health checks, and for turning calls away
GRACE_SECONDS = 1.0
NO_DEADLINE = 1e8  # gRPC gives a call without one centuries

READY = Gauge("mien_ready", "Whether this replica passes its health check.")

_SERVER_OPTIONS = (
    ("grpc.so_reuseport", 0),  # or a second server would silently share the port
    ("grpc.http2.min_ping_interval_without_data_ms", 1000),
)


class Server:
    """Starts as not ready."""

    def __init__(self, methods: Sequence[Method], settings: ServerSettings) -> None:
        self._server = grpc.server(
            ThreadPoolExecutor(MAX_CALLS * len(methods) + SPARE_THREADS),
            interceptors=[TokenCheck(settings)],
            options=[*OPTIONS, *_SERVER_OPTIONS],
        )
        handlers: dict[str, dict[str, grpc.RpcMethodHandler[Any, Any]]] = {}
        for method in methods:
            service = method.descriptor.containing_service.full_name
            handlers.setdefault(service, {})[method.descriptor.name] = _handler(method)
        self._server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(*each) for each in handlers.items()]
        )
        self._services = [health.OVERALL_HEALTH, *handlers]
        self._health = health.HealthServicer()
        self.set_ready(False)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection.enable_server_reflection(
            [*handlers, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )
        self.port = self._listen(settings)
        self._server.start()

    def set_ready(self, ready: bool) -> None:
        READY.set(ready)
        status = health_pb2.HealthCheckResponse
        for service in self._services:
            self._health.set(service, status.SERVING if ready else status.NOT_SERVING)

    def close(self) -> None:
        self._health.enter_graceful_shutdown()
        self._server.stop(GRACE_SECONDS).wait()

    def _listen(self, settings: ServerSettings) -> int:
        address = host_and_port(settings.host, settings.port)
        try:
            if not (settings.tls_key and settings.tls_cert):
                return self._server.add_insecure_port(address)
            pair = settings.tls_key.read_bytes(), settings.tls_cert.read_bytes()
            return self._server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
        except RuntimeError:
            raise SettingsError(f"cannot listen on {address}; is it in use?") from None


def _handler(method: Method) -> "grpc.RpcMethodHandler[Any, Any]":
    slots = threading.Semaphore(MAX_CALLS)
    shape = shape_of(method.descriptor)
    timed = shape == "unary_unary"

    @contextmanager
    def serving(context: grpc.ServicerContext) -> Iterator[Call]:
        seconds = context.time_remaining()
        call = Call(seconds if seconds < NO_DEADLINE else None)
        if not context.add_callback(call.end):
            call.end()
        try:
            with accounted(method.name, call, timed=timed):
                if not slots.acquire(blocking=False):
                    raise BusyError(f"the server already has {MAX_CALLS} calls of {method.name}")
                try:
                    yield call
                finally:
                    slots.release()
        except MienError as error:
            refuse(context, error)

    def answer(request: Any, context: grpc.ServicerContext) -> Any:
        with serving(context) as call:
            return method.run(request, call)

    def stream(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
        with serving(context) as call:
            yield from method.run(request, call)

    handler: grpc.RpcMethodHandler[Any, Any] = getattr(grpc, f"{shape}_rpc_method_handler")(
        stream if method.descriptor.server_streaming else answer
    )
    return handler
