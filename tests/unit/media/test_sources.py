import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.core.errors import MediaError
from mien.media.addresses import without_secrets
from mien.media.camera import Camera
from mien.media.sources import Still, find_all, find_sources, photos_by_person
from mien.media.video import VideoFile
from tests.properties import seeded


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_a_folder_gives_its_media_in_order_without_litter(tmp_path):
    touch(
        tmp_path,
        "b.JPG",
        "a/c.MOV",
        "._b.JPG",
        "notes.txt",
        "__MACOSX/x.jpg",
        ".trash/y.jpg",
        "b.named.jpg",
    )
    (tmp_path / "loop").symlink_to(tmp_path)
    video, photo = find_sources(tmp_path)
    assert (type(video), video.label) == (VideoFile, str(tmp_path / "a/c.MOV"))
    assert (type(photo), photo.label) == (Still, str(tmp_path / "b.JPG"))


def test_a_file_without_a_suffix_goes_by_its_content(tmp_path, media):
    for name, kind in (("grace.jpg", Still), ("crossing.mp4", VideoFile)):
        assert isinstance(find_sources(shutil.copy(media / name, tmp_path / "download"))[0], kind)


def test_numbers_and_addresses_are_cameras():
    assert [type(find_sources(each)[0]) for each in (0, "2", "RTSP://127.0.0.1/a")] == [Camera] * 3
    with pytest.raises(MediaError, match=r"^ftp://127.0.0.1/a: an address must start with"):
        find_sources("ftp://me:secret@127.0.0.1/a")


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("http://admin:My_Pass=word@cam/live", "http://cam/live"),
        (
            "rtsp://cam/user=a_password=x_channel=2.sdp",
            "rtsp://cam/user=a_password=***_channel=2.sdp",
        ),
        ("http://cam/a?u=admin&p=hun&ter2&channel=2", "http://cam/a?u=***&channel=2"),
        ("http://cam:81/a?user=me@example.org&p=x", "http://cam:81/a?user=***"),
        ("http://site/clip@2x.mp4", "http://site/clip@2x.mp4"),
    ],
)
def test_only_secrets_are_left_out(address, shown):
    assert without_secrets(address) == shown


def test_cameras_that_differ_only_in_their_login_get_two_labels():
    cameras = find_all(["rtsp://a:1@127.0.0.1/x", "rtsp://b:2@127.0.0.1/x"], pytest.fail)
    assert len({camera.label for camera in cameras}) == 2


def test_both_layouts_of_people(tmp_path):
    touch(tmp_path, "Ada/1.jpg", "Ada/old/2.HEIC", "Ada.png", "J. R. Doe.jpeg", "Thumbs.db")
    people = photos_by_person(tmp_path)
    assert {name: len(photos) for name, photos in people.items()} == {"Ada": 3, "J. R. Doe": 1}


@seeded
@given(st.text("@:/?#%= \nab", max_size=8), st.sampled_from(["pwd", "Password", "access_token"]))
def test_no_password_is_shown(awkward, parameter):
    shown = without_secrets(f"rtsp://me:SECRET{awkward}SECRET@cam:554/live?ch=2&{parameter}=SECRET")
    assert shown == f"rtsp://cam:554/live?ch=2&{parameter}=***"


@seeded
@given(st.text("@:/?#%= ab", max_size=8))
def test_no_password_in_a_parameter_is_shown(awkward):
    assert "SECRET" not in without_secrets(f"http://cam/video?user=me&pwd=SECRET{awkward}SECRET")
