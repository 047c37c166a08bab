"""Sharing the cameras out: each to one gateway, by lease, and evenly over the replicas."""

import math
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from mien.bus.connection import Bus
from mien.bus.leases import Lease
from mien.gateway.camera_list import ListedCamera
from mien.gateway.camera_run import CameraRun
from mien.gateway.replicas import Replicas

MOVE_SECONDS = 2  # a move costs a camera its tracks, so each gets time to take effect


class _Held(NamedTuple):
    lease: Lease
    run: CameraRun


class CameraKeeper:
    def __init__(
        self, bus: Bus, replicas: Replicas, start: Callable[[ListedCamera], CameraRun]
    ) -> None:
        self._bus = bus
        self._replicas = replicas
        self._start = start
        self._held: dict[ListedCamera, _Held] = {}
        self._last_move = -math.inf

    def tend(self, wanted: Sequence[ListedCamera]) -> None:
        """Call this more often than a lease lapses."""
        for camera, held in list(self._held.items()):
            if held.lease.renew():
                held.run.report()
            else:
                self._let_go(camera)
        for camera in self._held.keys() - set(wanted):
            self._let_go(camera)
        share = math.ceil(len(wanted) / max(self._replicas.count("gateway"), 1))
        for camera in wanted:
            if camera not in self._held and len(self._held) < share:
                self._try_to_take(camera)
        if time.monotonic() - self._last_move > MOVE_SECONDS:
            self._move_one(share)

    def close(self) -> None:
        for camera in list(self._held):
            self._let_go(camera)

    def _try_to_take(self, camera: ListedCamera) -> None:
        if (lease := Lease(self._bus, "camera", camera.id)).take():
            self._held[camera] = _Held(lease, self._start(camera))

    def _move_one(self, share: int) -> None:
        """This is how a new replica comes by some of the cameras that are already running."""
        for camera, (_, run) in self._held.items():
            if len(self._held) > share:
                self._let_go(camera)
            elif run.has_idler_replica(self._replicas):
                run.restart()
            else:
                continue
            self._last_move = time.monotonic()
            return

    def _let_go(self, camera: ListedCamera) -> None:
        lease, run = self._held.pop(camera)
        run.close()
        lease.release()
