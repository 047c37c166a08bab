"""Camera addresses, which often carry a password."""

import re

from mien.core.errors import MediaError

SCHEMES = ("rtsp", "rtsps", "http", "https")
TIMEOUT_SECONDS = 5.0
NETWORK_OPTIONS = {
    "protocol_whitelist": "rtsp,rtsps,rtp,http,https,httpproxy,tcp,tls",
    "rtsp_transport": "tcp",  # UDP loses packets, and smears the picture, on a busy network
    "analyzeduration": "500000",  # microseconds; what is read while probing arrives late
}

_SCHEME = re.compile(r"^([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
_LOGIN = re.compile(r"(?<=://).*@", re.DOTALL)
_SECRET = re.compile(
    r"([?&;/_][\w-]{0,20}?(?:pas|pw|token|key|auth|secret|sig)[\w-]{0,20}=)[^&]*", re.IGNORECASE
)


def is_address(text: str) -> bool:
    return _SCHEME.match(text) is not None


def without_secrets(address: str) -> str:
    """The address as it may be shown: without its login, and with secret parameters masked."""
    return _LOGIN.sub("", _SECRET.sub(r"\1***", address))


def checked(address: str) -> str:
    """The address with its scheme in lower case, if that is a camera's scheme."""
    scheme, _, rest = address.partition("://")
    if scheme.lower() not in SCHEMES:
        raise MediaError(
            f"{without_secrets(address)}: an address must start with "
            + " or ".join(f"{scheme}://" for scheme in SCHEMES)
        )
    return f"{scheme.lower()}://{rest}"
