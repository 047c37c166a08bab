"""Replicas that join a running stack take their share, and those that leave give it back."""

import time
from contextlib import ExitStack
from urllib.request import Request, urlopen

import pytest
from prometheus_client.parser import text_string_to_metric_families

from mien.v1.detection_pb2_grpc import DetectionStub
from mien.v1.embedding_pb2 import EmbedRequest
from mien.v1.embedding_pb2_grpc import EmbeddingStub
from mien.v1.media_pb2 import Image
from mien.v1.verification_pb2 import SearchRequest
from mien.v1.verification_pb2_grpc import VerificationStub
from tests.servers import Service, eventually, free_port


def metric(service, name, **labels):
    headers = {"Authorization": f"Bearer {service.credentials['token']}"}
    with urlopen(
        Request(f"http://127.0.0.1:{service.metrics_port}/metrics", None, headers)
    ) as page:
        families = text_string_to_metric_families(page.read().decode())
    samples = [each for family in families for each in family.samples if each.name == name]
    return sum(each.value for each in samples if labels.items() <= each.labels.items())


@pytest.fixture
def add(stack):
    with ExitStack() as added:
        yield lambda name, **other: added.enter_context(
            Service(name, log=stack.log, **stack.variables | other)
        )


@pytest.fixture
def two_cameras(client, stack, camera):
    for name in ("left", "right"):
        client.add_camera(name, camera.url)
    eventually(lambda: metric(stack, "mien_camera_up") == 2)


def test_a_new_embedder_takes_work_from_the_queue(client, add, media):
    second = add("embedding")
    assert all(result.names == ["Grace"] for result in client.analyze(*[media / "grace.jpg"] * 12))
    assert 0 < metric(second, "mien_calls_total", method="Embedding/Embed", code="OK") < 12


@pytest.mark.parametrize(("name", "method"), [("detection", "Feed"), ("tracking", "Relay")])
def test_a_new_owner_is_given_one_of_two_running_cameras(
    client, stack, two_cameras, add, name, method
):
    second = add(name)
    time.sleep(3)
    eventually(lambda: metric(stack, "mien_camera_up") == 2)
    for each in client.cameras():
        client.remove_camera(each.name)
    eventually(
        lambda: metric(second, "mien_calls_total", method=f"{name.title()}Owner/{method}") == 1
    )


def test_neither_dead_cameras_nor_a_misconfigured_replica_disturb_the_rest(
    client, stack, two_cameras, add, camera, media
):
    add("detection", MIEN_TOKEN="another-token-altogether")
    connections = camera.connections
    for name in "abc":
        client.add_camera(name, f"rtsp://127.0.0.1:{free_port()}/off")
    eventually(lambda: "it has another token" in stack.log.read_text())
    assert all(result.names == ["Grace"] for result in client.analyze(*[media / "grace.jpg"] * 4))
    time.sleep(2.5)
    assert camera.connections == connections


def test_a_replica_on_another_database_does_not_start(cli, stack, redis):
    refused = cli("serve", "verification", "--port", "0", "--redis", redis.url, status=1)
    assert "another database" in refused.stderr


def test_gateways_share_the_cameras_and_take_over_from_a_dead_one(client, stack, two_cameras, add):
    second = add("gateway")
    eventually(lambda: metric(stack, "mien_camera_up") == metric(second, "mien_camera_up") == 1)
    with second.client() as other:
        for each in (client, other):  # either answers for both cameras
            assert [next(each.watch(name)).source for name in ("left", "right")] == [
                "left",
                "right",
            ]
    second.kill()
    eventually(lambda: metric(stack, "mien_camera_up") == 2, 10)


def test_a_change_is_seen_by_another_replicas_very_next_search(client, channel, add, media):
    faces = DetectionStub(channel).Detect(Image(file=(media / "eileen.jpg").read_bytes()))
    (vector,) = EmbeddingStub(channel).Embed(EmbedRequest(crops=faces.crops)).vectors
    second = add("verification")
    with second.client() as direct:
        for writer, reader in ((client, second.channel()), (direct, channel)):
            search = VerificationStub(reader).Search
            writer.enroll("Eileen", media / "eileen.jpg")
            assert {search(SearchRequest(vector=vector)).person for _ in range(4)} == {"Eileen"}
            writer.forget("Eileen")
            assert {search(SearchRequest(vector=vector)).person for _ in range(4)} == {""}
