import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from examples.scenes import portrait
from mien.core.errors import MediaError
from mien.media.photos import read_photo

GRACE = portrait("grace")


def difference(path, expected=GRACE):
    return np.abs(read_photo(path).to_rgb().astype(int) - np.asarray(expected)).mean()


@pytest.mark.parametrize(
    "name", ["a.JPG", "a.png", "a.heic", "a.webp", "a.avif", "a.tif", "写真 é.bmp"]
)
def test_formats(tmp_path, name):
    GRACE.save(tmp_path / name, quality=90)
    assert difference(tmp_path / name) < 4


@pytest.mark.parametrize("suffix", ["jpg", "heic", "png", "webp", "tif"])
@pytest.mark.parametrize(
    ("orientation", "stored_as"),
    [
        (2, "FLIP_LEFT_RIGHT"),
        (3, "ROTATE_180"),
        (6, "ROTATE_90"),
        (7, "TRANSVERSE"),
        (8, "ROTATE_270"),
    ],
)
def test_exif_orientation(tmp_path, suffix, orientation, stored_as):
    exif = Image.Exif()
    exif[0x0112] = orientation
    small = GRACE.reduce(4)
    path = tmp_path / f"turned.{suffix}"
    small.transpose(Image.Transpose[stored_as]).save(path, exif=exif.tobytes(), quality=95)
    assert difference(path, small) < 5


def test_cmyk_grey_and_sixteen_bits(tmp_path):
    grey = GRACE.convert("L")
    GRACE.convert("CMYK").save(tmp_path / "cmyk.jpg", quality=95)
    grey.save(tmp_path / "grey.png")
    Image.fromarray(np.asarray(grey).astype(np.uint16) * 257).save(tmp_path / "deep.png")
    assert difference(tmp_path / "cmyk.jpg") < 3
    assert difference(tmp_path / "grey.png", grey.convert("RGB")) == 0
    assert difference(tmp_path / "deep.png", grey.convert("RGB")) == 0


def test_what_is_transparent_is_not_seen(tmp_path):
    hidden = GRACE.convert("RGBA")
    hidden.putalpha(0)
    hidden.save(tmp_path / "hidden.png")
    assert (read_photo(tmp_path / "hidden.png").to_rgb() == 255).all()
    assert difference(np.asarray(GRACE.convert("RGBA"))) == 0


def test_files_and_arrays_are_sampled_alike(tmp_path):
    GRACE.save(tmp_path / "a.png")
    matrix = np.array([[0.2, 0.05, -10], [-0.05, 0.2, 3]])
    file, array = (read_photo(each) for each in (tmp_path / "a.png", np.asarray(GRACE)))
    assert np.abs(file.warp(matrix, 96, 96).astype(int) - array.warp(matrix, 96, 96)).max() <= 2


def huge_png():
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = b"IHDR" + struct.pack(">IIBBBBB", 16_000, 16_000, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(b"\0" * 99))


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda data: b"", "empty"),
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: b"a shopping list\n", "not a photo"),
        (lambda data: huge_png(), "limit of 210 megapixels"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, media, spoil, reason):
    path = tmp_path / "bad.jpg"
    path.write_bytes(spoil((media / "grace.jpg").read_bytes()))
    with pytest.raises(MediaError, match=f"bad.jpg: .*{reason}"):
        read_photo(path)


@pytest.mark.parametrize(
    "array", [np.zeros((9, 9, 3)), np.zeros((3, 9, 9), np.uint8), np.zeros((0, 0, 3), np.uint8)]
)
def test_bad_arrays(array):
    with pytest.raises(MediaError, match="array"):
        read_photo(array)
