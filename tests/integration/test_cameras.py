import functools
import itertools
import json
import signal
import subprocess
import threading
import time
import traceback
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from examples.scenes import scene
from mien.media.video import VideoFile
from mien.pipeline import Camera, MediaError
from tests.cameras import MjpegCamera, RtspCamera

FRAMES = [scene(("grace", 300 + 2 * abs(n - 12), 180, 150)) for n in range(25)]
either_kind = pytest.mark.parametrize("kind", [RtspCamera, MjpegCamera])


def take(items, count):
    return list(itertools.islice(items, count))


@either_kind
def test_people_are_named_and_the_password_is_not_shown(knows_grace, kind):
    with kind(FRAMES, login="admin:hunter2") as server:
        results = take(knows_grace.analyze(server.url), 20)
    assert results[0].names == ["Grace"]
    assert {face.person or face.status for each in results for face in each.faces} <= {
        "Grace",
        "undecided",  # during a recheck
    }
    assert results[0].source == f"{server.scheme}://127.0.0.1:{server.port}/live"


@either_kind
def test_a_slow_reader_stays_current_and_drops_are_counted(kind):
    with kind(FRAMES) as server:
        camera, frames = Camera(server.url), []
        for frame in itertools.islice(camera.frames(), 8):
            frames.append(frame)
            assert camera.received - frame.index <= 12
            time.sleep(0.25)
    assert frames[-1].index > 30
    assert camera.dropped >= frames[-1].index + 1 - len(frames)


@either_kind
@pytest.mark.parametrize("trouble", ["cut", "stall", "restart"])
def test_it_reconnects(kind, trouble, caplog):
    with kind(FRAMES, login="admin:hunter2") as server:
        camera = Camera(server.url, timeout=1.5)
        frames = camera.frames()
        seen = take(frames, 5)
        if trouble == "cut":
            server.cut()
        elif trouble == "stall":
            server.stalled = True
            threading.Timer(4, setattr, [server, "stalled", False]).start()
        else:
            server.stop()
            threading.Timer(1.2, server.start).start()
        seen += take(frames, 40)
        frames.close()
    assert camera.reconnections >= 1
    assert [frame.time for frame in seen] == sorted(frame.time for frame in seen)
    assert "hunter2" not in caplog.text
    if trouble == "restart":
        assert [record.args[1] for record in caplog.records][:3] == [0.25, 0.5, 1]


@either_kind
def test_a_wrong_password_is_an_error_that_does_not_show_it(mien, kind):
    with kind(FRAMES[:2], login="admin:right") as server:
        address = server.url.replace("right", "hunter2")
        with pytest.raises(MediaError, match="401") as caught:
            next(mien.analyze(address))
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_a_missing_local_camera(cli):
    assert (
        cli("analyze", "99", status=1).stderr
        == "error: camera 99: not found, in use, or not allowed\n"
    )


def test_a_file_on_a_web_server_is_read_whole_and_once(knows_grace, media):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=media)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        results = take(
            knows_grace.analyze(f"http://127.0.0.1:{server.server_port}/crossing.mp4"), 200
        )
        server.shutdown()
    assert [result.frame for result in results] == list(range(100))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_two_cameras_run_at_once_until_stopped(knows_grace, command, tmp_path, stop):
    with RtspCamera(FRAMES) as first, MjpegCamera(FRAMES) as second:
        arguments = command(
            "analyze", first.url, second.url, "--jsonl", "-", "--out", tmp_path / "out"
        )
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        heed = partial(signal.signal, stop, signal.SIG_DFL)  # a background job ignores SIGINT
        with subprocess.Popen(arguments, **pipes, preexec_fn=heed) as process:
            sources = {json.loads(line)["source"] for line in take(process.stdout, 80)}
            second.stop()
            for _ in range(2):
                process.send_signal(stop)
                time.sleep(0.02)
            _, messages = process.communicate(timeout=20)
    assert sources == {first.url, second.url}
    assert process.returncode == 0
    assert "Grace" in messages
    assert messages.count("dropped") == 2
    assert [len(list(VideoFile(path).frames())) > 5 for path in tmp_path.glob("out/*")] == [
        True
    ] * 2
