"""The console's listening socket, under the same token and TLS as a service's."""

import socket

import uvicorn

from mien.console.app import create_app
from mien.console.backend import Backend
from mien.serving.exporter import tls_context
from mien.serving.settings import ServerSettings, listen

GRACE_SECONDS = 1


class Server:
    """Takes its port at once, so that one in use is found out before any camera is opened."""

    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        tls_context(settings)  # for a clear error
        self._socket = listen(settings.host, settings.port)
        # Connections inherit it. Without it, an answer's body waits 40 ms for its head's receipt.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.port: int = self._socket.getsockname()[1]

    def run(self, backend: Backend) -> None:
        """Until it is interrupted."""
        config = uvicorn.Config(
            create_app(backend, self._settings),
            ssl_certfile=self._settings.tls_cert,
            ssl_keyfile=self._settings.tls_key,
            log_level="warning",
            access_log=False,  # addresses hold people's names
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        uvicorn.Server(config).run([self._socket])

    def close(self) -> None:
        self._socket.close()
