"""What a gateway is made of, and what it keeps doing between calls."""

import json
from datetime import timedelta
from urllib.parse import urlsplit

from prometheus_client import Gauge

from mien.bus.connection import Bus
from mien.bus.roster import HEARTBEAT_SECONDS
from mien.gateway.camera_board import CameraBoard
from mien.gateway.camera_keeper import CameraKeeper
from mien.gateway.camera_list import CameraList, ListedCamera
from mien.gateway.camera_run import CameraRun
from mien.gateway.event_log import EventLog
from mien.gateway.remote import RemoteStages
from mien.gateway.replicas import Replicas
from mien.gateway.sessions import Sessions
from mien.media.hosts import CameraHosts
from mien.serving.calls import Call
from mien.serving.chores import Chore
from mien.serving.settings import Credentials
from mien.store.database import Database

TEND_SECONDS = 0.5

QUEUE_LENGTH = Gauge("mien_queue_length", "Requests that are waiting or in hand.", ["queue"])


class Gateway:
    def __init__(
        self,
        bus: Bus,
        database: Database,
        credentials: Credentials,
        hosts: CameraHosts,
        events_kept: timedelta,
    ) -> None:
        self.replicas = Replicas(bus, credentials)
        self.stages = RemoteStages(bus)
        self.sessions = Sessions(bus, self.replicas, self.stages)
        self.cameras = CameraList(database, hosts)
        self.board = CameraBoard(bus)
        self.log = EventLog(database, events_kept)
        self.agents: set[str] = set()
        self._keeper = CameraKeeper(bus, self.replicas, self._start)
        self._wanted: list[ListedCamera] = []
        # Each has its own thread, so that a slow database or replica lets no lease lapse.
        self._tending = Chore(
            "sharing out the cameras", lambda: self._keeper.tend(self._wanted), TEND_SECONDS
        )
        self.listing = Chore("listing the cameras", self._list_cameras, HEARTBEAT_SECONDS)
        self._probing = Chore("probing the replicas", self.replicas.probe, HEARTBEAT_SECONDS)
        self._upkeep = Chore("looking after the bus", self._look_after_bus, HEARTBEAT_SECONDS)
        self._following = Chore("asking for the embedder", self._follow, HEARTBEAT_SECONDS)

    def scrape_targets(self) -> bytes:
        """Every replica's metrics, for Prometheus's HTTP service discovery."""
        urls = [(each.service, urlsplit(each.metrics)) for each in self.replicas.running]
        groups = [
            {"targets": [url.netloc], "labels": {"service": service, "__scheme__": url.scheme}}
            for service, url in urls
        ]
        return json.dumps(groups).encode()

    def close(self) -> None:
        Chore.close_all([self.listing, self._tending, self._probing, self._upkeep, self._following])
        self._keeper.close()
        self.log.close()

    def _list_cameras(self) -> None:
        self._wanted = self.cameras.all()
        self._tending.wake()

    def _follow(self) -> None:
        """So that a camera changes over while its scene is empty, and not when a face comes."""
        if self._wanted:
            self.stages.facts(Call(HEARTBEAT_SECONDS))

    def _start(self, camera: ListedCamera) -> CameraRun:
        return CameraRun(camera, self.sessions, self.board, self.log)

    def _look_after_bus(self) -> None:
        self.sessions.renew()
        self.replicas.refresh()
        for name, queue in self.stages.queues.items():
            QUEUE_LENGTH.labels(name).set(len(queue))
