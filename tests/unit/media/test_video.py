from fractions import Fraction
from itertools import islice

import av
import numpy as np
import pytest

from examples.scenes import crossing, scene, write_video
from mien.core.errors import MediaError
from mien.media.video import VideoFile
from mien.media.writing import VideoWriter

UPRIGHT = scene(("grace", 200, 170, 130))
IDENTITY = np.eye(2, 3)


def encode(
    path, pixels, layout="yuv420p", rotation=0, mirrored=False, colorspace=None, aspect=None
):
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", 25, {"crf": "10", "preset": "ultrafast"})
        codec = stream.codec_context
        codec.height, codec.width, codec.pix_fmt = *pixels.shape[:2], layout
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        if colorspace:
            codec.colorspace = colorspace
        if aspect:
            codec.sample_aspect_ratio = aspect
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
        output.mux(stream.encode(frame.reformat(format=layout, dst_colorspace=colorspace)))
        output.mux(stream.encode(None))
    return path


def assert_upright(path):
    (frame,) = VideoFile(path).frames()
    for pixels in (frame.picture.to_rgb(), frame.picture.warp(IDENTITY, 640, 360)):
        assert np.abs(pixels.astype(int) - UPRIGHT).mean() < 2.5


def test_tags_that_are_not_utf8(tmp_path):
    path = encode(tmp_path / "a.mp4", UPRIGHT)
    data = path.read_bytes()
    assert b"VideoHandler" in data
    path.write_bytes(data.replace(b"VideoHandler", "VidéoHandler".encode("latin-1")))
    assert_upright(path)


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_rotation(tmp_path, degrees):
    assert_upright(encode(tmp_path / "a.mp4", np.rot90(UPRIGHT, -degrees // 90), rotation=degrees))


def test_mirroring(tmp_path):
    assert_upright(encode(tmp_path / "a.mp4", UPRIGHT[:, ::-1], mirrored=True))


@pytest.mark.parametrize("layout", ["yuv420p", "yuvj420p", "yuv420p10le", "yuv444p"])
@pytest.mark.parametrize("colorspace", [None, 1])
def test_colours(tmp_path, layout, colorspace):
    assert_upright(encode(tmp_path / "a.mp4", UPRIGHT, layout, colorspace=colorspace))


def test_narrow_pixels_are_made_square(tmp_path):
    assert_upright(encode(tmp_path / "a.mp4", UPRIGHT[:, ::2], aspect=Fraction(2)))


@pytest.mark.parametrize("name", ["12:30 视频.mp4", "a.mkv", "a.ts", "a.avi", "a.flv", "a.h264"])
def test_containers_give_every_frame_from_time_zero(tmp_path, name):
    frames = list(VideoFile(write_video(tmp_path / name, crossing(20))).frames())
    assert [frame.index for frame in frames] == list(range(20))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(20) / 25, abs=0.002)


def test_time_goes_on_where_recordings_were_joined(tmp_path):
    part = write_video(tmp_path / "part.ts", crossing(20)).read_bytes()
    (tmp_path / "joined.ts").write_bytes(part + part)
    times = [frame.time for frame in islice(VideoFile(tmp_path / "joined.ts").frames(), 40)]
    assert times == pytest.approx(np.arange(40) / 25)


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})])
def test_a_cut_file_gives_its_frames_and_then_an_error(tmp_path, name, options):
    path = write_video(tmp_path / name, crossing(), **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    frames = []
    with pytest.raises(MediaError, match="cut short"):
        frames.extend(VideoFile(path).frames())
    assert 10 < len(frames) < 90


def test_playlists_and_text_are_not_followed(tmp_path):
    write_video(tmp_path / "private.mp4", crossing(2))
    for text in ("ffconcat version 1.0\nfile private.mp4\n", "Dear diary\n" * 999):
        (tmp_path / "list.txt").write_text(text)
        with pytest.raises(MediaError, match="not a photo or a video"):
            list(VideoFile(tmp_path / "list.txt").frames())


def test_huge_frames_are_refused(tmp_path):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W12000 H12000 F25:1 C420\nFRAME\n")
    with pytest.raises(MediaError, match="limit of 8K"):
        list(VideoFile(tmp_path / "a.y4m").frames())


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "aac"), ("a.avi", "pcm_s16le"), ("a.mkv", "flac")]
)
def test_the_writer_keeps_times_colours_and_sound(tmp_path, name, codec):
    with av.open(str(tmp_path / name), "w") as output:
        video, sound = output.add_stream("libx264", 25), output.add_stream(codec, 48_000)
        video.codec_context.height, video.codec_context.width = UPRIGHT.shape[:2]
        second = av.AudioFrame.from_ndarray(np.zeros((2, 48_000), np.float32), "fltp")
        second.sample_rate = 48_000
        second.pts = 0
        frame = av.VideoFrame.from_ndarray(UPRIGHT)
        frame.pts = 0
        output.mux(video.encode(frame) + video.encode(None))
        output.mux(sound.encode(second) + sound.encode(None))

    times = [0, 0.04, 0.5, 0.96]
    with VideoFile(tmp_path / name).open() as original:
        writer = VideoWriter(tmp_path / "out.mp4", 640, 360, original)
        for time in times:
            writer.write(UPRIGHT, time)
        writer.close()
    frames = list(VideoFile(tmp_path / "out.mp4").frames())
    assert [frame.time for frame in frames] == pytest.approx(times)
    assert np.abs(frames[0].picture.to_rgb().astype(int) - UPRIGHT).mean() < 3
    with av.open(str(tmp_path / "out.mp4")) as written:
        assert sum(frame.samples for frame in written.decode(audio=0)) >= 45_000
