"""How a service listens, and how it is reached. Most settings default to their variables."""

import os
import re
import socket
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path

from mien.core.environment import secret, variable
from mien.core.errors import SettingsError

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 7070
CONSOLE_PORT = 7080
MAX_MESSAGE_BYTES = 128 * 2**20
SHORTEST_TOKEN = 16


@dataclass(frozen=True, kw_only=True)
class Credentials:
    """What a caller needs."""

    token: str | None = field(default_factory=lambda: secret("MIEN_TOKEN"), repr=False)
    tls_ca: Path | None = field(default_factory=lambda: variable("MIEN_TLS_CA", Path))
    """The certificates to trust, in place of the system's."""
    tls_name: str | None = field(default_factory=lambda: variable("MIEN_TLS_NAME", str))
    """The name to expect in a server's certificate, if it is not the one dialled."""

    def __post_init__(self) -> None:
        if self.token is not None and not re.fullmatch(r"[!-~]+", self.token):
            raise SettingsError("the token must be ASCII, without spaces")

    @property
    def authorization(self) -> str:
        return f"Bearer {self.token}"


@dataclass(frozen=True, kw_only=True)
class ServerSettings(Credentials):
    """A service is also a caller of the others. Port 0 stands for any that is free."""

    host: str = LOOPBACK
    port: int = 0
    metrics_port: int = 0
    advertise: str | None = field(default_factory=lambda: variable("MIEN_ADVERTISE", str))
    """The host name by which the other services reach this one."""
    redis: str | None = field(default=None, repr=False)
    tls_cert: Path | None = field(default_factory=lambda: variable("MIEN_TLS_CERT", Path))
    tls_key: Path | None = field(default_factory=lambda: variable("MIEN_TLS_KEY", Path))

    def __post_init__(self) -> None:
        super().__post_init__()
        if not is_loopback(self.host) and len(self.token or "") < SHORTEST_TOKEN:
            raise SettingsError(
                f"to listen on {self.host}, set MIEN_TOKEN to a secret of {SHORTEST_TOKEN} "
                "characters or more, such as the output of `openssl rand -hex 24`"
            )
        if bool(self.tls_cert) != bool(self.tls_key):
            raise SettingsError("TLS needs both MIEN_TLS_CERT and MIEN_TLS_KEY")

    @property
    def public_host(self) -> str:
        """What others call this host."""
        with suppress(ValueError):
            if ip_address(self.host).is_unspecified:
                return self.advertise or socket.gethostname()
        return self.advertise or self.host

    def web_address(self, port: int) -> str:
        return f"{'https' if self.tls_cert else 'http'}://{host_and_port(self.public_host, port)}"


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise SettingsError(f"cannot listen on {host_and_port(host, port)}: {reason}") from None


def host_and_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
