"""Who may ask. It is decided before any of a request's body is read."""

import re
from http import HTTPStatus
from ipaddress import ip_address

from fastapi import Request, Response
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mien.console.answers import refusal
from mien.serving.access import admits
from mien.serving.settings import ServerSettings, is_loopback

API = "/api/"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self' data: blob:; media-src blob:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?")


class Guard:
    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self._app = app
        self._settings = settings
        self._is_public = not is_loopback(settings.host)
        self._names = {"localhost", settings.host.lower(), settings.public_host.lower()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        answer = self._refusal(Request(scope)) or self._app
        await answer(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        if not self._is_own(request.headers.get("host", "")):
            reason = "the console does not go by that name; the operator can set MIEN_ADVERTISE"
            return refusal(HTTPStatus.FORBIDDEN, reason)
        if request.method in ("GET", "HEAD") and not request.scope["path"].startswith(API):
            return None  # the pages themselves hold nothing
        if _is_from_another_site(request):
            return refusal(HTTPStatus.FORBIDDEN, "the console takes no requests from other sites")
        if not admits(self._settings, request.headers.get("authorization", "")):
            return refusal(HTTPStatus.UNAUTHORIZED, "the token is missing or wrong")
        return None

    def _is_own(self, header: str) -> bool:
        """Another site can point its own name at this address, but not a number."""
        if not (parts := _HOST.fullmatch(header.lower())):
            return False
        if (host := parts[1] or parts[2]) in self._names:
            return True
        try:
            return ip_address(host).is_loopback or self._is_public
        except ValueError:
            return False


def _is_from_another_site(request: Request) -> bool:
    """Every browser sends one of these with a write. Other programs send neither."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers["host"]
