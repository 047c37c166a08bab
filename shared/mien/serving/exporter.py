"""The HTTP port that Prometheus reads, under the same token and TLS as the service."""

import socket
import ssl
import threading
from collections.abc import Callable, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer

import prometheus_client

from mien.core.errors import SettingsError
from mien.serving.access import admits
from mien.serving.settings import ServerSettings, host_and_port

Page = tuple[str, Callable[[], bytes]]
"""A content type, and what makes the body."""


class Exporter(ThreadingHTTPServer):
    def __init__(self, settings: ServerSettings, pages: Mapping[str, Page]) -> None:
        """Serves `/metrics`, and any further `pages` by their paths."""
        prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
        metrics = prometheus_client.CONTENT_TYPE_PLAIN_0_0_4, prometheus_client.generate_latest
        self.pages = {"/metrics": metrics, **pages}
        self.settings = settings
        self.address_family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        tls = tls_context(settings)
        try:
            super().__init__((settings.host, settings.metrics_port), _Handler)
        except OSError as error:
            address = host_and_port(settings.host, settings.metrics_port)
            raise SettingsError(f"cannot serve metrics on {address}: {error.strerror}") from None
        if tls:
            self.socket = tls.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        self.port: int = self.socket.getsockname()[1]
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # without a reverse lookup of the host, which can hang

    def handle_error(self, request: object, client_address: object) -> None:
        """A scraper that hangs up is no news."""


class _Handler(BaseHTTPRequestHandler):
    server: Exporter
    timeout = 10

    def do_GET(self) -> None:
        if not admits(self.server.settings, self.headers.get("Authorization", "")):
            return self.send_error(HTTPStatus.UNAUTHORIZED)
        if (page := self.server.pages.get(self.path.partition("?")[0])) is None:
            return self.send_error(HTTPStatus.NOT_FOUND)
        content_type, make_body = page
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(make_body())
        return None

    def log_message(self, format: str, *args: object) -> None:
        """Nor is a scrape."""


def tls_context(settings: ServerSettings) -> ssl.SSLContext | None:
    if not settings.tls_cert:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
    except OSError as error:
        raise SettingsError(
            f"{settings.tls_cert} and {settings.tls_key} must be a PEM certificate and its "
            f"unencrypted key: {error.strerror}"
        ) from None
    return context
