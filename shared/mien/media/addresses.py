"""Camera addresses, which often carry a password."""

import re
from collections.abc import Iterator

from mien.core.errors import MediaError

SCHEMES = ("rtsp", "rtsps", "http", "https")
TIMEOUT_SECONDS = 5.0
NETWORK_OPTIONS = {
    "protocol_whitelist": "rtsp,rtsps,rtp,http,https,httpproxy,tcp,tls",
    "rtsp_transport": "tcp",  # UDP loses packets, and smears the picture, on a busy network
    "analyzeduration": "500000",  # microseconds; what is read while probing arrives late
}

_SCHEME = re.compile(r"^([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
_PARTS = re.compile(r"(.*?://)([^/?]*)(.*)", re.DOTALL)
# Some recorders join their parameters with underscores.
_SECRET = re.compile(
    r"((?:pas|pw|token|key|auth|secret|sig)[a-z_-]{0,20}=)(?:(?!_[a-z]+=)[^&])*", re.IGNORECASE
)
_HARMLESS = re.compile(
    r"|(ch|chn|channel|cam|camera|stream|subtype|profile|res|resolution|fps|action)=\w{0,16}",
    re.IGNORECASE,
)
_PORT_THEN_PARAMETER = re.compile(r"[^/?]*:\d+[/?][^@]*=")


def is_address(text: str) -> bool:
    return _SCHEME.match(text) is not None


def without_secrets(address: str) -> str:
    """The address as it may be shown: without its login, and with secret parameters masked."""
    _, scheme, site, path, _ = _PARTS.split(address)
    rest = site + _SECRET.sub(r"\1***", path)
    if "@" in site or (":" in site and not _PORT_THEN_PARAMETER.match(rest)):
        rest = rest.rpartition("@")[2]  # the very last, since a password may hold a slash
    place, mark, query = rest.partition("?")
    return scheme + place + mark + "&".join(_shown_of(query.split("&")))


def _shown_of(parameters: list[str]) -> Iterator[str]:
    """Any that is not known to be harmless may be a password, or the rest of one."""
    has_masked = False
    for parameter in parameters:
        if _HARMLESS.fullmatch(parameter):
            yield parameter
        elif not has_masked:
            has_masked = True
            yield "".join(re.findall(r"^\w{1,20}=", parameter)) + "***"


def checked(address: str) -> str:
    """The address with its scheme in lower case, if that is a camera's scheme."""
    scheme, _, rest = address.partition("://")
    if scheme.lower() not in SCHEMES:
        raise MediaError(
            f"{without_secrets(address)}: an address must start with "
            + " or ".join(f"{scheme}://" for scheme in SCHEMES)
        )
    return f"{scheme.lower()}://{rest}"
