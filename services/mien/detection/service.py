"""Detection over gRPC: for a caller, or as the owner of a session's source."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing

from google.protobuf.empty_pb2 import Empty

from mien.bus import links
from mien.bus.connection import Bus
from mien.core.concurrency import in_batches
from mien.core.faces import Sighting
from mien.core.picture import Frame
from mien.core.stages import Detector, VideoDetector
from mien.media.camera import Camera
from mien.media.hosts import CameraHosts
from mien.media.photos import read_photo
from mien.media.video import UploadedVideo
from mien.media.writing import PREVIEW_SIDE, as_jpeg
from mien.serving import wire
from mien.serving.calls import Call
from mien.serving.pictures import decode_frames, decode_photo
from mien.serving.streams import peek
from mien.serving.transfers import received
from mien.v1 import detection_pb2, media_pb2
from mien.v1.bus_pb2 import FeedRequest, Parcel, PeekRequest
from mien.v1.gateway_pb2 import Preview

# A file's frames travel together, which costs the bus a tenth as much.
PARCEL_FRAMES, PARCEL_FACES = 24, 32

NewFollower = Callable[[bool], VideoDetector]


class DetectionService:
    def __init__(self, detector: Detector, new_follower: NewFollower) -> None:
        self._detector = detector
        self._new_follower = new_follower

    def detect(self, image: media_pb2.Image, call: Call) -> detection_pb2.Faces:
        with call.turn():
            return wire.encode_faces(self._detector.detect(read_photo(decode_photo(image))))

    def follow(
        self, frames: Iterator[media_pb2.Frame], call: Call
    ) -> Iterator[detection_pb2.Sighting]:
        first, frames = peek(frames)
        with closing(self._new_follower(first.live).follow(decode_frames(frames))) as sightings:
            yield from (wire.encode_sighting(each, live=first.live) for each in sightings)


class DetectionOwner:
    def __init__(self, new_follower: NewFollower, hosts: CameraHosts, bus: Bus) -> None:
        self._new_follower = new_follower
        self._hosts = hosts
        self._bus = bus
        self._cameras: dict[str, Camera] = {}  # by session

    def feed(self, requests: Iterator[FeedRequest], call: Call) -> Empty:
        first, requests = peek(requests)
        if first.HasField("chunk"):
            parcels = self._of_file(each.chunk for each in requests)
        elif first.HasField("frame"):
            frames = decode_frames(each.frame for each in requests)
            parcels = self._of_frames(frames, live=first.frame.live)
        else:
            parcels = self._of_camera(first.camera, first.session, call)
        with closing(parcels):
            links.Link(self._bus, first.session, links.SIGHTINGS).send(parcels)
        return Empty()

    def peek(self, request: PeekRequest, call: Call) -> Preview:
        camera = self._cameras.get(request.session)
        if not (camera and (picture := camera.recent(request.frame))):
            return Preview()
        jpeg = as_jpeg(picture, PREVIEW_SIDE)
        return Preview(jpeg=jpeg, width=picture.width, height=picture.height)

    def _of_file(self, chunks: Iterable[media_pb2.Chunk]) -> Generator[Parcel, None, None]:
        with received(chunks) as (file, label):
            yield from self._of_frames(UploadedVideo(file, label).frames(), live=False)

    def _of_camera(self, address: str, session: str, call: Call) -> Generator[Parcel, None, None]:
        camera = self._cameras[session] = Camera.for_server(address, self._hosts)
        call.on_end(camera.close)
        call.on_end(lambda: self._cameras.pop(session, None))
        with closing(self._of_frames(camera.frames(), live=True)) as parcels:
            for parcel in parcels:
                parcel.epoch = camera.epoch
                yield parcel

    def _of_frames(
        self, frames: Generator[Frame, None, None], *, live: bool
    ) -> Generator[Parcel, None, None]:
        with closing(self._new_follower(live).follow(frames)) as sightings:
            for batch in in_batches(sightings, lambda batch: live or _is_full(batch)):
                yield Parcel(sightings=[wire.encode_sighting(each, live=live) for each in batch])


def _is_full(batch: list[Sighting]) -> bool:
    return len(batch) >= PARCEL_FRAMES or sum(len(each.faces) for each in batch) >= PARCEL_FACES
