"""What `proto/` promises to a client in any language."""

import subprocess
import sys
import time
from pathlib import Path
from queue import SimpleQueue

import grpc
import numpy as np
import pytest
from google.protobuf.empty_pb2 import Empty
from grpc import StatusCode
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from mien.media.photos import read_photo
from mien.models.registry import SFACE
from mien.pipeline import Mien
from mien.serving.channels import is_ready
from mien.serving.server import MAX_CALLS
from mien.serving.settings import MAX_MESSAGE_BYTES
from mien.v1 import gateway_pb2, results_pb2, verification_pb2
from mien.v1.detection_pb2 import Faces, Sighting
from mien.v1.detection_pb2_grpc import DetectionStub
from mien.v1.embedding_pb2 import EmbedRequest, Vector
from mien.v1.embedding_pb2_grpc import EmbeddingStub
from mien.v1.expression_pb2 import ReadRequest
from mien.v1.expression_pb2_grpc import ExpressionStub
from mien.v1.gateway_pb2_grpc import GatewayStub
from mien.v1.media_pb2 import Chunk, Frame, Image, Pixels
from mien.v1.tracking_pb2_grpc import TrackingStub
from mien.v1.verification_pb2 import EnrollRequest, SearchRequest
from mien.v1.verification_pb2_grpc import VerificationStub
from tests.servers import Service, eventually

ROOT = Path(__file__).parents[2]
DOT = Image(pixels=Pixels(width=1, height=1, rgb=b"abc"))
AXIS = Vector(values=np.eye(128)[0], model=SFACE.id)
ONE_FACE = {
    "scores": [1],
    "landmarks": [0] * 10,
    "poses": [0] * 3,
    "merits": [1] * 4,
    "crops": [bytes(37632)],
}


def failure_of(stub, method, request):
    with pytest.raises(grpc.RpcError) as caught:
        list(getattr(stub, method)(iter(request) if isinstance(request, list) else request, 30))
    return caught.value


def test_the_stubs_are_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/generate_stubs.py", tmp_path], check=True)
    fresh, committed = (
        {path.name: path.read_text() for path in folder.glob("mien/v1/*_pb2*")}
        for folder in (tmp_path, ROOT / "shared")
    )
    assert fresh == committed


def test_each_service_works_alone_without_redis(media, tmp_path):
    photo = Image(file=(media / "grace.jpg").read_bytes())
    with Service("detection") as service:
        detection = DetectionStub(service.channel())
        faces = detection.Detect(photo)
        sightings = list(detection.Follow(Frame(image=photo, time=n / 25) for n in range(3)))
    with Service("tracking") as service:
        tracks = list(TrackingStub(service.channel()).Track(iter(sightings)))
    with Service("embedding") as service:
        (vector,) = EmbeddingStub(service.channel()).Embed(EmbedRequest(crops=faces.crops)).vectors
    with Service("expression", MIEN_DATA=tmp_path) as service:
        (look,) = ExpressionStub(service.channel()).Read(ReadRequest(crops=faces.crops)).looks
    with Service("verification", MIEN_DATA=tmp_path) as service:
        gallery = VerificationStub(service.channel())
        gallery.Enroll(EnrollRequest(name="Grace", photos=[photo]))
        match = gallery.Search(SearchRequest(vector=vector))
    assert [(each.tracks, each.sampled) for each in tracks] == [([1], [0]), ([1], []), ([1], [])]
    assert (match.status, match.person) == (results_pb2.STATUS_KNOWN, "Grace")
    assert (look.label, sum(look.probabilities)) == ("neutral", pytest.approx(1))


def test_detection_serves_mtcnn_as_the_engine_runs_it(mtcnn_files, media, runtime):
    photo = Image(file=(media / "grace.jpg").read_bytes())
    with Service("detection", "--detector", "mtcnn") as service:
        served = DetectionStub(service.channel()).Detect(photo)
        (sighting,) = DetectionStub(service.channel()).Follow(iter([Frame(image=photo)]))
    own = Mien(detector="mtcnn", runtime=runtime).detector().detect(read_photo(media / "grace.jpg"))
    assert served.boxes == sighting.faces.boxes == own.boxes.ravel().tolist() != []


def test_one_address_reflects_every_public_service(channel):
    services = set(ProtoReflectionDescriptorDatabase(channel).get_services())
    public = "Gateway", "Detection", "Tracking", "Embedding", "Verification"
    public += "Expression", "Training", "Models", "Edge"
    assert {each for each in services if "mien" in each} == {f"mien.v1.{name}" for name in public}


INVALID = StatusCode.INVALID_ARGUMENT


@pytest.mark.parametrize(
    ("stub", "method", "sent", "code", "words"),
    [
        (
            GatewayStub,
            "AnalyzePhoto",
            Image(name="a.jpg", file=b"?"),
            INVALID,
            "a.jpg: not a photo",
        ),
        (GatewayStub, "AnalyzePhoto", Image(name="/etc/hostname"), INVALID, "not a photo"),
        (
            GatewayStub,
            "AnalyzePhoto",
            Image(pixels=Pixels(width=9, rgb=b"a")),
            INVALID,
            "three bytes",
        ),
        (GatewayStub, "AnalyzeVideo", [], INVALID, "first message"),
        (
            GatewayStub,
            "AnalyzeVideo",
            [Chunk(data=b"text " * 99)],
            INVALID,
            "not a photo or a video",
        ),
        (GatewayStub, "AnalyzeVideo", [Chunk(size=2**40)], StatusCode.RESOURCE_EXHAUSTED, "64 GiB"),
        (GatewayStub, "AnalyzeFrames", [Frame(image=DOT)] * 2, INVALID, "grow"),
        (GatewayStub, "AnalyzeFrames", [Frame(image=DOT, time=np.nan)], INVALID, "grow"),
        (
            GatewayStub,
            "RemoveCamera",
            gateway_pb2.CameraRequest(name="x"),
            StatusCode.NOT_FOUND,
            "x",
        ),
        (
            GatewayStub,
            "Subscribe",
            gateway_pb2.SubscribeRequest(after=2**64 - 1),
            StatusCode.OUT_OF_RANGE,
            "0 for",
        ),
        (TrackingStub, "Track", [Sighting(faces=Faces(scores=[1]))], INVALID, "boxes"),
        (
            TrackingStub,
            "Track",
            [Sighting(faces=Faces(boxes=[np.nan] * 4, **ONE_FACE))],
            INVALID,
            "a box",
        ),
        (EmbeddingStub, "Embed", EmbedRequest(crops=[b"short"]), INVALID, "112x112"),
        (ExpressionStub, "Read", ReadRequest(crops=[b""] * 257), INVALID, "256"),
        (
            EmbeddingStub,
            "Embed",
            EmbedRequest(model="other"),
            StatusCode.FAILED_PRECONDITION,
            "other",
        ),
        (
            VerificationStub,
            "Search",
            SearchRequest(vector=Vector(values=AXIS.values)),
            StatusCode.FAILED_PRECONDITION,
            SFACE.id,
        ),
        (
            VerificationStub,
            "Search",
            SearchRequest(vector=Vector(values=[1], model=SFACE.id)),
            INVALID,
            "128",
        ),
        (VerificationStub, "Search", SearchRequest(vector=AXIS, share=99), INVALID, "share"),
        (VerificationStub, "Enroll", EnrollRequest(name="Ada"), INVALID, "no photos"),
        (
            VerificationStub,
            "Enroll",
            EnrollRequest(name="Ada", photos=[DOT] * 999),
            INVALID,
            "no face",
        ),
        (
            VerificationStub,
            "GetPerson",
            verification_pb2.GetPersonRequest(name="Bo"),
            StatusCode.NOT_FOUND,
            "Bo",
        ),
        (VerificationStub, "ImportPeople", [Chunk(data=b"?")], INVALID, "not a gallery export"),
    ],
)
def test_a_bad_request_gets_its_code_and_its_reason(channel, stub, method, sent, code, words):
    failure = failure_of(stub(channel), method, sent)
    assert (failure.code(), words in failure.details()) == (code, True), failure.details()


def test_bytes_that_are_no_message_and_a_message_past_the_limit(channel):
    for data, code in (
        (b"\xff", INVALID),
        (bytes(MAX_MESSAGE_BYTES + 1), StatusCode.RESOURCE_EXHAUSTED),
    ):
        assert channel.unary_unary("/mien.v1.Gateway/AnalyzePhoto").future(data).code() == code


def test_a_broken_stream_of_photos_enrols_nothing(client, channel, media):
    first = EnrollRequest(
        name="Eileen", photos=[Image(file=(media / "eileen.jpg").read_bytes())], more=True
    )
    assert failure_of(VerificationStub(channel), "EnrollStream", [first]).code() == INVALID
    assert len(client.people()) == 1


def test_a_deadline_ends_the_work_and_frees_the_bus(channel, redis):
    frames = SimpleQueue()
    frames.put(Frame(image=DOT, live=True))
    results = GatewayStub(channel).AnalyzeFrames(iter(frames.get, None), timeout=1)
    next(results)
    assert len(redis.client.keys("mien:session:*")) == 2
    assert results.code() == StatusCode.DEADLINE_EXCEEDED
    eventually(lambda: not redis.client.keys("mien:session:*"), 2)
    frames.put(None)


def test_a_crowd_of_one_kind_of_call_blocks_no_other(channel, media):
    gateway, request = GatewayStub(channel), gateway_pb2.SubscribeRequest()
    time.sleep(0.5)  # for any earlier test's subscriber to be noticed gone
    crowd = [gateway.Subscribe(request) for _ in range(MAX_CALLS)]
    assert all(next(each) is not None for each in crowd)
    assert failure_of(gateway, "Subscribe", request).code() == StatusCode.RESOURCE_EXHAUSTED
    assert is_ready(channel)
    assert gateway.ListCameras(Empty(), 5) is not None
    assert gateway.AnalyzePhoto(Image(file=(media / "grace.jpg").read_bytes()), 10).faces
    for each in crowd:
        each.cancel()
    eventually(lambda: next(gateway.Subscribe(request)) is not None, ignoring=[grpc.RpcError])
