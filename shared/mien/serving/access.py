"""The token, as a server checks it."""

import hmac
from collections.abc import Callable
from typing import Any, NoReturn

import grpc

from mien.core.errors import AccessError, MienError
from mien.serving.calls import CALLS
from mien.serving.settings import Credentials
from mien.serving.status import KIND_KEY, as_text, code_of

OPEN_METHOD = "/grpc.health.v1.Health/"  # probes carry no token


def admits(credentials: Credentials, authorization: str) -> bool:
    return credentials.token is None or hmac.compare_digest(
        authorization.encode(errors="replace"), credentials.authorization.encode()
    )


def refuse(context: grpc.ServicerContext, error: MienError) -> NoReturn:
    context.set_trailing_metadata(((KIND_KEY, type(error).__name__),))
    context.abort(code_of(error), as_text(error))


class TokenCheck(grpc.ServerInterceptor):
    """Turns a call away before any of its messages is read."""

    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials

    def intercept_service(
        self,
        continuation: "Callable[[grpc.HandlerCallDetails], grpc.RpcMethodHandler[Any, Any] | None]",
        handler_call_details: grpc.HandlerCallDetails,
    ) -> "grpc.RpcMethodHandler[Any, Any] | None":
        shown = str(dict(handler_call_details.invocation_metadata).get("authorization", ""))
        if handler_call_details.method.startswith(OPEN_METHOD) or admits(self._credentials, shown):
            return continuation(handler_call_details)
        CALLS.labels("any", "UNAUTHENTICATED").inc()
        return grpc.stream_stream_rpc_method_handler(_turn_away)


def _turn_away(_requests: object, context: grpc.ServicerContext) -> NoReturn:
    refuse(context, AccessError("the server's token is missing or wrong; set MIEN_TOKEN"))
