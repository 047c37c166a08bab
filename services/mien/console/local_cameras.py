"""The database's cameras, watched by the embedded engine, with no stack."""

import math
import secrets
import threading
import time
from contextlib import closing

from mien.core.errors import MienError
from mien.core.results import Result
from mien.gateway.camera_list import CameraList, ListedCamera
from mien.gateway.camera_watching import (
    LIVE_SECONDS,
    LONGEST_RETRY_SECONDS,
    events_kept,
    latest_events,
    wait_for_picture,
)
from mien.gateway.event_log import EventLog
from mien.gateway.messages import CameraState, Preview
from mien.media.addresses import without_secrets
from mien.media.camera import Camera
from mien.media.hosts import CameraHosts, allowed_hosts
from mien.media.writing import PREVIEW_SIDE, as_jpeg
from mien.pipeline import Mien
from mien.pipeline.events import Event, EventFinder
from mien.serving.chores import Chore


class LocalCameras:
    def __init__(self, mien: Mien) -> None:
        self._mien = mien
        self._hosts = allowed_hosts()
        self._list = CameraList(mien.database, self._hosts)
        self._log = EventLog(mien.database, events_kept())
        self._watches: dict[ListedCamera, _Watch] = {}
        self._lock = threading.Lock()
        self._watch_those_listed()

    def add_camera(self, name: str, address: str, *, expression: bool = False) -> CameraState:
        camera = self._list.add(name, address, expression=expression)
        return self._watch_those_listed()[camera].state()

    def cameras(self) -> list[CameraState]:
        return [watch.state() for watch in self._watch_those_listed().values()]

    def remove_camera(self, name: str) -> None:
        self._list.remove(name)
        self._watch_those_listed()

    def preview(self, camera: str) -> Preview:
        listed = self._list.named(camera)
        watch = self._watches.get(listed)
        return wait_for_picture(listed.name, lambda: watch.preview() if watch else None)

    def latest_events(self, limit: int) -> list[Event]:
        return latest_events(self._log, limit)[0]

    def close(self) -> None:
        for watch in self._watches.values():
            watch.close()
        self._log.close()

    def _watch_those_listed(self) -> dict[ListedCamera, "_Watch"]:
        with self._lock:
            before = self._watches
            self._watches = {
                each: before.get(each) or _Watch(each, self._mien, self._hosts, self._log)
                for each in self._list.all()
            }
            for camera in before.keys() - self._watches.keys():
                before[camera].close()
            return self._watches


class _Watch:
    """One camera: connection after connection, until it is closed."""

    def __init__(self, listed: ListedCamera, mien: Mien, hosts: CameraHosts, log: EventLog) -> None:
        self._listed = listed
        self._mien = mien
        self._hosts = hosts
        self._log = log
        self._camera: Camera | None = None
        self._latest: Result | None = None
        self._error: str | None = None
        self._last_result = -math.inf
        self._received = self._answered = 0
        self._closing = False
        self._chore = Chore(f"camera {listed.name}", self._connect, 0, LONGEST_RETRY_SECONDS)

    def state(self) -> CameraState:
        state = "retrying" if self._error or self._received else "connecting"
        if time.monotonic() - self._last_result < LIVE_SECONDS and not self._error:
            state = "live"
        name, address = self._listed.name, without_secrets(self._listed.address)
        counts = self._received, self._received - self._answered
        return CameraState(name, address, state, self._error, *counts, self._listed.expression)

    def preview(self) -> Preview | None:
        camera, result = self._camera, self._latest
        if not (camera and result and (picture := camera.recent(result.frame))):
            return None
        return Preview(as_jpeg(picture, PREVIEW_SIDE), picture.width, picture.height, result)

    def close(self) -> None:
        self._closing = True
        self._chore.stop()
        if self._camera:
            self._camera.close()
        self._chore.close()

    def _connect(self) -> None:
        finder = EventFinder(self._listed.name, secrets.token_hex(8))
        try:
            self._camera = Camera.for_server(self._listed.address, self._hosts)
            if not self._closing:
                self._follow(self._camera, finder)
        except MienError as error:
            self._error = str(error)
            raise
        finally:
            self._latest = None
            self._log.record(finder.finish())

    def _follow(self, camera: Camera, finder: EventFinder) -> None:
        recognition, earlier = self._mien.recognitions.current(), self._received
        with closing(self._mien.analyze(camera, expression=self._listed.expression)) as results:
            for result in results:
                self._log.record(finder.update(result, camera.epoch))
                self._latest, self._last_result, self._error = result, time.monotonic(), None
                self._received, self._answered = earlier + result.frame + 1, self._answered + 1
                if self._mien.recognitions.current() is not recognition:
                    return  # to begin again with the embedder that is now active
