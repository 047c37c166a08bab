"""The gateway's methods."""

from collections.abc import Iterable, Iterator

from google.protobuf.empty_pb2 import Empty

from mien.core.concurrency import in_batches
from mien.core.errors import UnknownCameraError
from mien.gateway.camera_board import listing
from mien.gateway.camera_list import ListedCamera
from mien.gateway.camera_watching import latest_events, wait_for_picture
from mien.gateway.messages import encode_event
from mien.gateway.parts import Gateway
from mien.gateway.relay import relay
from mien.serving import wire
from mien.serving.calls import Call
from mien.serving.status import calling
from mien.serving.streams import peek
from mien.v1 import detection_pb2, gateway_pb2
from mien.v1.bus_pb2 import FeedRequest, PeekRequest
from mien.v1.bus_pb2_grpc import DetectionOwnerStub
from mien.v1.media_pb2 import Chunk, Frame, Image
from mien.v1.results_pb2 import Result, Results
from mien.verification.records import USUAL_PAGE

RESULTS_PER_MESSAGE = 24
PEEK_SECONDS = 2

_DETECT = detection_pb2.DESCRIPTOR.services_by_name["Detection"].methods_by_name["Detect"]


class GatewayService:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    def analyze_photo(self, image: Image, call: Call) -> Result:
        found = relay(self._gateway.replicas, _DETECT, image.SerializeToString(), call)
        faces = wire.decode_faces(detection_pb2.Faces.FromString(found))
        naming = self._gateway.stages.naming(call, expression=image.expression)
        return wire.encode_result(naming.name_faces(faces, image.name))

    def analyze_video(self, chunks: Iterator[Chunk], call: Call) -> Iterator[Results]:
        first, chunks = peek(chunks)
        feed = (FeedRequest(chunk=chunk) for chunk in chunks)
        return self._analyze(
            "file", feed, first.name, call, live=False, expression=first.expression
        )

    def analyze_frames(self, frames: Iterator[Frame], call: Call) -> Iterator[Results]:
        first, frames = peek(frames)
        feed = (FeedRequest(frame=frame) for frame in frames)
        return self._analyze(
            "frames", feed, first.image.name, call, live=first.live, expression=first.expression
        )

    def add_camera(self, request: gateway_pb2.AddCameraRequest, call: Call) -> gateway_pb2.Camera:
        camera = self._gateway.cameras.add(
            request.name, request.address, expression=request.expression
        )
        self._gateway.listing.wake()
        return listing(camera)

    def list_cameras(self, request: Empty, call: Call) -> gateway_pb2.Cameras:
        return gateway_pb2.Cameras(cameras=self._gateway.board.states(self._gateway.cameras.all()))

    def remove_camera(self, request: gateway_pb2.CameraRequest, call: Call) -> Empty:
        self._gateway.cameras.remove(request.name)
        self._gateway.listing.wake()
        return Empty()

    def watch_camera(self, request: gateway_pb2.CameraRequest, call: Call) -> Iterator[Results]:
        camera = self._gateway.cameras.named(request.name)
        yield Results()
        while True:
            for latest in self._gateway.board.results(camera):
                call.check()
                if latest.results:
                    yield latest
                elif (listed := self._gateway.cameras.named(request.name)) != camera:
                    camera = listed  # it was removed and added again
                    break

    def subscribe(
        self, request: gateway_pb2.SubscribeRequest, call: Call
    ) -> Iterator[gateway_pb2.Events]:
        cameras = list(map(self._name_in_events, set(request.cameras)))
        for page, cursor in self._gateway.log.follow(
            wire.optional(request, "after"), cameras, call
        ):
            yield gateway_pb2.Events(events=map(encode_event, page), cursor=cursor)

    def preview_camera(self, request: gateway_pb2.CameraRequest, call: Call) -> gateway_pb2.Preview:
        camera = self._gateway.cameras.named(request.name)
        return wait_for_picture(camera.name, lambda: self._peek(camera))

    def latest_events(
        self, request: gateway_pb2.LatestEventsRequest, call: Call
    ) -> gateway_pb2.Events:
        events, cursor = latest_events(self._gateway.log, request.limit or USUAL_PAGE)
        return gateway_pb2.Events(events=map(encode_event, events), cursor=cursor)

    def _peek(self, camera: ListedCamera) -> gateway_pb2.Preview | None:
        """Any gateway can, since the board says which replica decodes the camera."""
        posted = self._gateway.board.latest(camera)
        for peer in self._gateway.replicas.of("detection"):
            if posted and peer.replica.address == posted.owner:
                request = PeekRequest(session=posted.session, frame=posted.result.frame)
                with calling(peer.label):
                    preview = DetectionOwnerStub(peer.channel).Peek(request, PEEK_SECONDS)
                preview.result.CopyFrom(posted.result)
                return preview if preview.jpeg else None
        return None

    def _name_in_events(self, name: str) -> str:
        try:
            return self._gateway.cameras.named(name).name
        except UnknownCameraError:
            # An edge agent is not listed, and nor is a camera that has been removed.
            if name in self._gateway.agents or self._gateway.log.mentions(name):
                return name
            raise

    def _analyze(
        self,
        source: str,
        feed: Iterable[FeedRequest],
        label: str,
        call: Call,
        *,
        live: bool,
        expression: bool,
    ) -> Iterator[Results]:
        size = 1 if live else RESULTS_PER_MESSAGE
        with self._gateway.sessions.open(source, feed, call) as session:
            results = session.results(label, live=live, expression=expression)
            batches = in_batches(results, lambda batch: len(batch) >= size)
            yield from map(wire.encode_results, batches)
