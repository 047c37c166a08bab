"""Which hosts a server may connect to when a client names a camera."""

import re
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from urllib.parse import urlsplit

from mien.core.environment import variable
from mien.core.errors import ForbiddenHostError, MediaError
from mien.media import addresses

MAX_ADDRESS_LENGTH = 2000
# The last part has a letter, since the resolver also reads 0x7f.1 and 2130706433 as addresses.
_NAME = re.compile(r"([a-z0-9_*-]+\.)*(?!0x)[0-9_-]*[a-z*][a-z0-9_*-]*\.?")


@dataclass(frozen=True)
class CameraHosts:
    """Networks, and names with `*` for any text. With none, every host but a link-local one.

    A name is allowed by a name and never by what it resolves to, which its owner could change.
    """

    networks: Sequence[IPv4Network | IPv6Network] = ()
    names: Sequence[str] = ()

    @staticmethod
    def parse(text: str) -> "CameraHosts":
        entries = re.findall(r"[^\s,;]+", text.lower())
        if not entries:
            raise ValueError("no hosts")
        return CameraHosts(
            [ip_network(entry, strict=False) for entry in entries if not _NAME.fullmatch(entry)],
            [entry for entry in entries if _NAME.fullmatch(entry)],
        )

    @property
    def is_limited(self) -> bool:
        return bool(self.networks or self.names)

    def checked(self, address: str) -> str:
        """The address, if it has a camera's scheme and an allowed host."""
        if not addresses.is_address(address):
            raise MediaError("a camera's address must start with rtsp:// or http://")
        address = addresses.checked(address)
        host = _host_of(address)
        if not self._allows(host):
            raise ForbiddenHostError(
                f"cameras on {host} are not allowed; the operator can add it to MIEN_CAMERA_HOSTS"
            )
        return address

    def _allows(self, host: str | IPv4Address | IPv6Address) -> bool:
        if not self.is_limited:  # a cloud serves its secrets at a link-local address
            return not any(each.is_link_local for each in _resolved(str(host)))
        if isinstance(host, str):
            return any(fnmatchcase(host, pattern) for pattern in self.names)
        return any(host in network for network in self.networks)


def allowed_hosts() -> CameraHosts:
    return variable("MIEN_CAMERA_HOSTS", CameraHosts.parse) or CameraHosts()


def _host_of(address: str) -> str | IPv4Address | IPv6Address:
    """Refuses whatever FFmpeg might read in another way than this does."""
    try:
        if len(address) > MAX_ADDRESS_LENGTH or not address.isprintable() or " " in address:
            raise ValueError("not an address")
        parts = urlsplit(address)
        if address.count("@") > parts.netloc.count("@"):
            raise ValueError("the host may be part of a password")
        host, _ = parts.hostname or "", parts.port
        return host if _NAME.fullmatch(host) and "*" not in host else _numeric(host)
    except ValueError:
        raise MediaError(
            "a camera's address must be SCHEME://[USER:PASSWORD@]HOST[:PORT]/PATH, of up to "
            f"{MAX_ADDRESS_LENGTH:,} characters; percent-encode spaces, any of / ? # [ ] in a "
            "password, and any @ after the host"
        ) from None


def _numeric(text: str) -> IPv4Address | IPv6Address:
    address = ip_address(text)
    return (address.ipv4_mapped if address.version == 6 else None) or address


def _resolved(host: str) -> list[IPv4Address | IPv6Address]:
    try:
        return [_numeric(str(found[4][0])) for found in socket.getaddrinfo(host, None)]
    except (OSError, UnicodeError):  # the camera may be switched on later
        return []
