"""Only the check itself: nothing here connects."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.core.errors import ForbiddenHostError, MediaError, SettingsError
from mien.media.hosts import CameraHosts, allowed_hosts
from tests.properties import seeded

HOSTS = CameraHosts.parse("192.0.2.0/25; *.Cams.example,\n2001:db8::/64 nvr")


@pytest.mark.parametrize(
    "host", ["192.0.2.7:554", "a:p@ss@192.0.2.7", "Door.cams.example", "[2001:db8::1]", "nvr"]
)
def test_allowed(host):
    assert HOSTS.checked(f"RTSP://{host}/live?x=1") == f"rtsp://{host}/live?x=1"


@pytest.mark.parametrize(
    "host",
    [
        "192.0.2.200",
        "192.0.2.7@other.example",
        "other.example?.cams.example",
        "a.cams.example.test",
    ],
)
def test_forbidden(host):
    with pytest.raises(ForbiddenHostError):
        HOSTS.checked(f"http://{host}/live")


@pytest.mark.parametrize(
    "host",
    [
        "",
        "3221225991",
        "0xc0.0.2.0x7",
        "192.0.02.7",
        "nvr\r\nA: b",
        "nvr:port",
        "other.example#@192.0.2.7",
        "admin:p@ssw0rd/1@192.0.2.7",
        "a\\.cams.example",
    ],
)
def test_an_address_that_could_be_read_two_ways_is_refused(host):
    with pytest.raises(MediaError):
        HOSTS.checked(f"http://{host}/live")


@pytest.mark.parametrize("host", ["169.254.77.1", "[fe80::77]", "[::ffff:169.254.77.1]"])
def test_by_default_only_link_local_hosts_are_forbidden(host):
    assert CameraHosts().checked("rtsp://192.0.2.7/live")
    with pytest.raises(ForbiddenHostError):
        CameraHosts().checked(f"rtsp://{host}/live")


@pytest.mark.parametrize("text", ["192.0.2.0/99", ",", "192.0.2.7:554"])
def test_a_mistyped_list_is_an_error_and_not_an_open_door(text, monkeypatch):
    monkeypatch.setenv("MIEN_CAMERA_HOSTS", text)
    with pytest.raises(SettingsError, match="MIEN_CAMERA_HOSTS"):
        allowed_hosts()


@seeded
@given(st.text("ab1.:@/?#[]\\% ", max_size=14))
def test_whatever_passes_names_an_allowed_host(text):
    try:
        CameraHosts.parse("a").checked(f"rtsp://{text}")
    except (MediaError, ForbiddenHostError):
        return
    site = text.replace("?", "/").replace("#", "/").partition("/")[0]  # as FFmpeg splits it
    assert site.rpartition("@")[2].partition(":")[0] == "a"
