"""One camera that this gateway has taken on: session after session, until it is let go."""

import math
import time
from contextlib import suppress

from prometheus_client import Counter, Gauge, Histogram

from mien.core.errors import MediaError, MienError
from mien.gateway.camera_board import CameraBoard, Posted, listing
from mien.gateway.camera_list import ListedCamera
from mien.gateway.camera_watching import LIVE_SECONDS, LONGEST_RETRY_SECONDS
from mien.gateway.event_log import EventLog
from mien.gateway.replicas import Peer, Replicas
from mien.gateway.sessions import Session, Sessions
from mien.pipeline.events import EventFinder
from mien.serving.calls import SECONDS, Call
from mien.serving.chores import Chore
from mien.serving.wire import encode_result
from mien.v1.bus_pb2 import FeedRequest
from mien.v1.gateway_pb2 import Camera

SHUN_SECONDS = 600  # a replica that could not reach a camera may have no route to it

UP = Gauge("mien_camera_up", "Whether a camera's frames are being answered.", ["camera"])
RECEIVED = Counter("mien_camera_frames", "Frames that a camera sent.", ["camera"])
DROPPED = Counter("mien_camera_dropped_frames", "Those that there was no time for.", ["camera"])
LATENCY = Histogram(
    "mien_frame_latency_seconds", "From a camera's frame arriving to its result.", buckets=SECONDS
)


class CameraRun:
    def __init__(
        self, camera: ListedCamera, sessions: Sessions, board: CameraBoard, log: EventLog
    ) -> None:
        self._owners: list[Peer] = []  # the replicas that serve it, once they give results
        self._shunned: dict[Peer, float] = {}
        self._camera = camera
        self._sessions = sessions
        self._board = board
        self._log = log
        self._state = listing(camera)
        self._last_result = -math.inf
        self._received, self._dropped = RECEIVED.labels(camera.name), DROPPED.labels(camera.name)
        UP.labels(camera.name).set_function(self._is_live)
        self._call = Call(None)
        self._closing = False
        self._chore = Chore(f"camera {camera.name}", self._watch, 0, LONGEST_RETRY_SECONDS)

    def report(self) -> None:
        for peer, since in list(self._shunned.items()):
            if time.monotonic() - since > SHUN_SECONDS:
                del self._shunned[peer]
        state = self._state
        waiting = (
            Camera.STATE_RETRYING if state.error or state.received else Camera.STATE_CONNECTING
        )
        state.state = Camera.STATE_LIVE if self._is_live() else waiting
        self._board.post_state(self._camera, state)

    def has_idler_replica(self, replicas: Replicas) -> bool:
        """Whether to move this camera would make the replicas of some stage more even."""
        return any(
            len(other.cameras) < len(owner.cameras) - 1
            for owner in self._owners
            for other in replicas.of(owner.replica.service)
            if not other.problem and other not in self._shunned
        )

    def restart(self) -> None:
        """Begin a new session, on whichever replicas are then idlest."""
        self._call.end()

    def close(self) -> None:
        self._closing = True
        self._chore.stop()
        self._call.end()
        self._chore.close()
        for metric in (UP, RECEIVED, DROPPED):
            with suppress(KeyError):
                metric.remove(self._camera.name)

    def _is_live(self) -> bool:
        return time.monotonic() - self._last_result < LIVE_SECONDS and not self._state.error

    def _rank(self, peer: Peer) -> tuple[int, int]:
        """After failures, each replica gets its turn."""
        return round(self._shunned.get(peer, 0)), len(peer.cameras)

    def _watch(self) -> None:
        call = self._call = Call(None)
        feed = [FeedRequest(camera=self._camera.address)]
        try:
            if not self._closing:
                with self._sessions.open("camera", feed, call, self._rank) as session:
                    self._follow(session)
        except MienError as error:
            if not call.is_over:
                self._state.error = str(error)
                raise
        finally:
            call.end()

    def _follow(self, session: Session) -> None:
        finder, last_frame = EventFinder(self._camera.name, session.id), -1
        try:
            expression = self._camera.expression
            for result in session.results(self._camera.name, live=True, expression=expression):
                if not self._owners:
                    self._owners = session.owners
                    for owner in self._owners:
                        owner.cameras.add(self._camera.id)
                posted = Posted(encode_result(result), session.id, self._owners[0].replica.address)
                self._board.post_result(self._camera, posted)
                self._log.record(finder.update(result, session.epoch))
                self._count(result.frame - last_frame, session.epoch + result.time)
                last_frame = result.frame
                if session.is_outdated:
                    return
        except MediaError:
            if not self._owners:
                self._shunned[session.owners[0]] = time.monotonic()
            raise
        finally:
            self._log.record(finder.finish())
            for owner in self._owners:
                owner.cameras.discard(self._camera.id)
            self._owners = []

    def _count(self, frames: int, arrived: float) -> None:
        """One result stands for its own frame and for those dropped before it."""
        self._last_result = time.monotonic()
        self._state.error = ""
        self._state.received += frames
        self._state.dropped += frames - 1
        self._received.inc(frames)
        self._dropped.inc(frames - 1)
        LATENCY.observe(max(time.time() - arrived, 0))
