"""Each camera's state and latest results, where every gateway can read them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mien.bus.connection import BLOCK_MS, Bus, key
from mien.gateway.camera_list import ListedCamera
from mien.media.addresses import without_secrets
from mien.v1.gateway_pb2 import Camera
from mien.v1.results_pb2 import Result, Results

STATE_SECONDS = 3
# Results hold names, which `forget` cannot reach here, so they are kept only for a moment.
RESULTS_SECONDS, MOST_RESULTS = 1, 16


class Posted(NamedTuple):
    """A result, and where its picture is."""

    result: Result
    session: str
    owner: str
    """The address of a replica of detection."""


def listing(camera: ListedCamera) -> Camera:
    """As it is shown until a gateway has taken it on."""
    address = without_secrets(camera.address)
    return Camera(
        name=camera.name,
        address=address,
        state=Camera.STATE_CONNECTING,
        expression=camera.expression,
    )


class CameraBoard:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus

    def post_state(self, camera: ListedCamera, state: Camera) -> None:
        with self._bus.use() as redis:
            redis.set(key("camera", camera.id, "state"), state.SerializeToString(), STATE_SECONDS)

    def states(self, cameras: Sequence[ListedCamera]) -> list[Camera]:
        with self._bus.use() as redis:
            keys = [key("camera", camera.id, "state") for camera in cameras]
            posted = redis.mget(keys) if keys else []
        return [
            Camera.FromString(state) if state else listing(camera)
            for camera, state in zip(cameras, posted, strict=True)
        ]

    def post_result(self, camera: ListedCamera, posted: Posted) -> None:
        stream = key("camera", camera.id, "results")
        fields = posted._asdict() | {"result": posted.result.SerializeToString()}
        with self._bus.use() as redis, redis.pipeline(transaction=False) as commands:
            commands.xadd(stream, fields, maxlen=MOST_RESULTS, approximate=False)
            commands.expire(stream, RESULTS_SECONDS).execute()

    def latest(self, camera: ListedCamera) -> Posted | None:
        with self._bus.use() as redis:
            for _, entry in redis.xrevrange(key("camera", camera.id, "results"), count=1):
                where = (entry.get(name, b"").decode() for name in (b"session", b"owner"))
                return Posted(Result.FromString(entry[b"result"]), *where)
        return None

    def results(self, camera: ListedCamera) -> Iterator[Results]:
        """Those from now on, as they come, and none after each moment without any."""
        stream = key("camera", camera.id, "results")
        with self._bus.use() as redis:
            latest = redis.xrevrange(stream, count=1)
            last = latest[0][0] if latest else 0
            while True:
                read = redis.xread({stream: last}, block=BLOCK_MS)
                entries = read[0][1] if read else []
                last = entries[-1][0] if entries else last
                yield Results(results=[Result.FromString(each[b"result"]) for _, each in entries])
