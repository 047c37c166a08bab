"""Live video: the latest frames, for as long as the camera is wanted."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from typing import TypeAlias, cast

import av
import cv2

from mien.core.arrays import Pixels
from mien.core.backoff import Backoff
from mien.core.errors import MediaError
from mien.core.picture import Frame, Picture, RgbPicture
from mien.media import addresses
from mien.media.decoding import Uprighter, open_container, reason_for, video_stream
from mien.media.hosts import CameraHosts
from mien.media.photos import from_bgr

log = logging.getLogger(__name__)

BUFFERED_FRAMES = 3  # enough for a network's bursts, and too few to fall behind
LONGEST_RETRY_SECONDS = 8.0
RECENT_FRAMES = 16  # more than are ever on their way through a stack
WATCHED_SECONDS = 3

Capture: TypeAlias = Callable[[], Picture]  # converted only if the frame is not dropped


class Camera:
    """An RTSP or HTTP address, or the number of a local camera.

    A thread reads it at the camera's own pace. Frames that the reader has no time for are
    dropped, oldest first, and leave gaps in the frame numbers. A camera that has worked once
    is reconnected until it is closed; one that never gives a frame is an error.
    """

    frame_count = None

    def __init__(
        self,
        address: str | int,
        timeout: float = addresses.TIMEOUT_SECONDS,
        *,
        reconnect: bool = True,
        redirects: bool = True,
    ) -> None:
        self._address = address if isinstance(address, int) else addresses.checked(address)
        self._timeout = timeout
        self._reconnect = reconnect
        self._options = addresses.NETWORK_OPTIONS | ({} if redirects else {"max_redirects": "0"})
        self.label = (
            f"camera {address}" if isinstance(address, int) else addresses.without_secrets(address)
        )
        self.received = 0
        self.dropped = 0
        self.reconnections = 0
        self._waiting: deque[tuple[Capture, int, float]] = deque(maxlen=BUFFERED_FRAMES)
        self._arrival = threading.Condition()
        self._closed = threading.Event()
        self._failure: Exception | None = None
        self._started = 0.0
        self._recent: deque[Frame] = deque(maxlen=RECENT_FRAMES)
        self._watched = -math.inf

    @staticmethod
    def for_server(address: str, hosts: CameraHosts) -> "Camera":
        """Its owner reconnects, so that tracks end with a connection and the host is rechecked."""
        return Camera(hosts.checked(address), reconnect=False, redirects=not hosts.is_limited)

    @property
    def epoch(self) -> float:
        """The Unix time of the first frame, from which the frames' times count."""
        return time.time() - (time.monotonic() - self._started)

    def frames(self) -> Generator[Frame, None, None]:
        threading.Thread(target=self._read, daemon=True).start()
        with closing(self):
            while True:
                with self._arrival:
                    self._arrival.wait_for(lambda: self._waiting or self._closed.is_set())
                    if self._closed.is_set():
                        break
                    capture, index, seconds = self._waiting.popleft()
                if time.monotonic() - self._watched > WATCHED_SECONDS:
                    self._recent.clear()
                self._recent.append(frame := Frame(capture(), index, seconds))
                yield frame
        if self._failure:
            raise self._failure

    def recent(self, index: int) -> Picture | None:
        """A frame's picture, from any thread. Only the last is held, unless this is often asked."""
        self._watched = time.monotonic()
        return next((each.picture for each in self._recent.copy() if each.index == index), None)

    def close(self) -> None:
        """End `frames`, from any thread."""
        with self._arrival:
            self._closed.set()
            self._recent.clear()
            self._arrival.notify_all()

    def _read(self) -> None:
        try:
            self._read_and_reconnect()
        except Exception as error:  # noqa: BLE001 - raised again by `frames`
            self._failure = error
        self.close()

    def _read_and_reconnect(self) -> None:
        pauses = Backoff(LONGEST_RETRY_SECONDS)
        while True:
            before = self.received
            try:
                self._read_connection()
                return
            except MediaError as error:
                if not (self.received and self._reconnect):
                    raise
                if self.received > before:
                    pauses.reset()
                pause = pauses.next()
                if not self._closed.is_set():
                    log.warning("%s; trying again in %g s", error, pause)
            if self._closed.wait(pause):
                return
            self.reconnections += 1

    def _read_connection(self) -> None:
        address = self._address
        captures = self._local(address) if isinstance(address, int) else self._remote(address)
        with closing(captures):
            for capture in captures:
                if self._closed.is_set():
                    return
                self._offer(capture)
        raise MediaError(f"{self.label}: the stream ended")

    def _offer(self, capture: Capture) -> None:
        # Cameras' own timestamps jump, start over or are made up, so arrival is the clock.
        if not self.received:
            self._started = time.monotonic()
        with self._arrival:
            self.dropped += len(self._waiting) == BUFFERED_FRAMES
            self._waiting.append((capture, self.received, time.monotonic() - self._started))
            self.received += 1
            self._arrival.notify()

    def _remote(self, address: str) -> Generator[Capture, None, None]:
        with open_container(address, self.label, self._options, self._timeout) as container:
            stream = video_stream(container)
            upright = Uprighter(stream)
            try:
                for frame in container.decode(stream):
                    yield partial(upright, frame)
            except av.FFmpegError as error:
                raise MediaError(f"{self.label}: {reason_for(error, is_remote=True)}") from None

    def _local(self, number: int) -> Generator[Capture, None, None]:
        # OpenCV, unlike FFmpeg, numbers the cameras the same way on every system.
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        device = cv2.VideoCapture(number) if 0 <= number < 100 else cv2.VideoCapture()
        try:
            if not device.isOpened():
                raise MediaError(f"{self.label}: not found, in use, or not allowed")
            while (grabbed := device.read())[0]:
                yield partial(lambda bgr: RgbPicture(from_bgr(bgr)), cast(Pixels, grabbed[1]))
        finally:
            device.release()
