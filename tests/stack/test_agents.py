"""Edge agents on a real stack."""

import os
import shutil
import sqlite3
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from urllib.request import Request, urlopen

import pytest

from examples.scenes import crossing
from mien.core.errors import AccessError, RequestError, SettingsError
from mien.edge.agent import Agent
from mien.edge.bundle import Bundle, Draft, Role
from mien.edge.compiler.build import compile_network
from mien.edge.compiler.choice import chosen_models
from mien.edge.link import Upstream
from mien.edge.processors import PROCESSORS
from mien.gateway.messages import decode_events
from mien.pipeline import Camera, Mien
from mien.pipeline.events import EventKind
from mien.serving.settings import Credentials
from mien.serving.status import calling
from mien.v1.edge_pb2 import SyncRequest
from mien.v1.edge_pb2_grpc import EdgeStub
from mien.v1.gateway_pb2 import Event, SubscribeRequest
from mien.v1.gateway_pb2_grpc import GatewayStub
from tests.agents import Line, agent_command
from tests.cameras import MjpegCamera
from tests.servers import eventually, free_port


@pytest.fixture
def upstream(stack, request):
    return Upstream(stack.address, request.node.name[:40], Credentials(**stack.credentials))


def delivered(channel, agent):
    stream = GatewayStub(channel).Subscribe(SubscribeRequest(after=0, cameras=[agent]))
    page = next(stream)
    stream.cancel()
    return list(decode_events(page))


def spooled(folder):
    """Each event's run, track and kind, with its person."""
    with closing(sqlite3.connect(folder / "mien.db")) as database:
        query = "SELECT run, track, kind, name FROM events LEFT JOIN people ON id = person_id"
        return database.execute(query).fetchall()


def metrics(port, stack):
    signed = {"Authorization": f"Bearer {stack.credentials['token']}"}
    with urlopen(Request(f"http://127.0.0.1:{port}/metrics", None, signed)) as page:
        return page.read().decode()


def test_a_cut_line_and_a_killed_agent_lose_nothing_and_keep_nobody_forgotten(
    stack, client, channel, camera, bundle, media, tmp_path
):
    client.enroll("Eileen", media / "eileen.jpg")
    folder, results, port = tmp_path / "agent", tmp_path / "results.jsonl", free_port()

    @contextmanager
    def running():
        options = "--bundle", bundle, "--device", "cpu", "--jsonl", results, "--metrics-port", port
        link = "--server", line.address, "--name", "Tor Süd"
        command = agent_command(tmp_path, "run", camera.url, *options, *link)
        results.unlink(missing_ok=True)
        with subprocess.Popen(command, env=os.environ | stack.variables) as process:
            try:
                eventually(lambda: results.exists() and "Grace" in results.read_text(), 60)
                yield process
            finally:
                process.kill()

    def stored():
        return delivered(channel, "Tor Süd")

    with closing(Line(stack.port)) as line:
        with running():
            eventually(lambda: {"Grace", "Eileen"} <= {event.person for event in stored()})
            watching = 'mien_agent_watching{agent="Tor Süd"} 1'
            assert watching in metrics(stack.metrics_port, stack)
            line.cut()
            eventually(lambda: "mien_edge_linked 0" in metrics(port, stack))
        with running():  # from its own copy of the gallery
            namings = {("person_named", "Grace"), ("person_named", "Eileen")}
            eventually(lambda: namings <= {row[2:] for row in spooled(folder)})
        waiting = spooled(folder)
        before_delivery = shutil.copytree(folder, tmp_path / "before")
        client.forget("Eileen")
        line.is_cut = False
        for _ in range(2):
            with running() as process:
                eventually(lambda: not set(waiting) & set(spooled(folder)))
                process.terminate()
                assert process.wait(30) == 0
            assert "Eileen" not in results.read_text()
            assert not any(b"Eileen" in path.read_bytes() for path in folder.iterdir())
            assert spooled(folder) == []
            # As after a power cut between the gateway's answer and the agent's note of it.
            shutil.rmtree(folder)
            shutil.copytree(before_delivery, folder)

    arrived = Counter((each.run, each.track, each.kind, each.person) for each in stored())
    assert set(arrived.values()) == {1}
    for run, track, kind, person in waiting:
        if (kind, person) != ("person_named", "Eileen"):
            assert (run, track, kind, None if person == "Eileen" else person) in arrived
    assert {person for *_, person in arrived} == {"Grace", None}


def test_a_lost_cameras_tracks_end(client, upstream, bundle, tmp_path):
    with (
        MjpegCamera(crossing()[:5], fps=5) as camera,
        Agent(bundle, "cpu", upstream, data=tmp_path) as agent,
        ThreadPoolExecutor() as reader,
        closing(source := Camera(camera.url)),
    ):
        events = client.events(upstream.name, after=0)  # which knows the agent before any event
        reader.submit(list, agent.analyze(source))
        assert next(each for each in events if each.person).person == "Grace"
        camera.stop()
        ends = (each.person for each in events if each.kind is EventKind.TRACK_ENDED)
        assert {next(ends), next(ends)} == {"Grace", None}


def test_a_new_agent_that_cannot_reach_the_stack_says_what_follows(bundle, tmp_path, caplog):
    with Agent(bundle, "cpu", Upstream(f"127.0.0.1:{free_port()}"), data=tmp_path):
        assert "nobody can be named until" in caplog.text


def test_a_running_agent_follows_the_gallery(client, upstream, bundle, media, tmp_path):
    with Agent(bundle, "cpu", upstream, data=tmp_path) as agent:

        def who(photo):
            return agent.analyze_photo(media / photo).faces[0].person

        assert (who("grace.jpg"), who("eileen.jpg")) == ("Grace", None)
        with pytest.raises(SettingsError, match="another agent"):
            Agent(bundle, "cpu", upstream, data=tmp_path)
        client.enroll("Eileen", media / "eileen.jpg")
        client.rename("Grace", "Amazing Grace")
        eventually(lambda: (who("grace.jpg"), who("eileen.jpg")) == ("Amazing Grace", "Eileen"))
        client.forget("Eileen")
        eventually(lambda: who("eileen.jpg") is None)


def test_a_stacks_own_embedder_is_compiled_and_served(
    stack, client, upstream, bundle, calibrated, runtime, media, tmp_path
):
    with Mien(database=stack.variables["MIEN_DATABASE"]) as host:
        name = host.shelf.add(*calibrated)
    embedder, _ = chosen_models(client.shelf, name)
    client.shelf.remove(name)
    draft = Draft(folder := shutil.copytree(bundle, tmp_path / "bundle"))
    was = Bundle(folder).manifest
    draft.add(Role.EMBEDDER, compile_network(embedder, PROCESSORS[was.target], runtime))
    networks = {key: role for key, role in was.networks.items() if role is not Role.EMBEDDER}
    own = {"embedder_id": embedder.id, "embedder": (name, embedder.card)}
    draft.seal(replace(was, networks=networks | {name: Role.EMBEDDER}, **own))
    with Agent(folder, "cpu", upstream, data=tmp_path) as agent:
        assert agent.analyze_photo(media / "grace.jpg").names == ["Grace"]
        assert agent.analyze_photo(media / "eileen.jpg").names == []


def test_a_new_agent_without_the_token_does_not_start(upstream, bundle, tmp_path):
    with pytest.raises(AccessError):
        Agent(bundle, "cpu", replace(upstream, credentials=Credentials(token="no")), data=tmp_path)


@pytest.mark.parametrize(
    "fields",
    [
        {"events": [Event(track=2**40)]},
        {"events": [Event(run="a\0")]},
        {"events": [Event()] * 501},
        {"position": {"last_photo": 2**40}},
    ],
)
def test_the_gateway_refuses_what_no_agent_sends(channel, fields):
    with pytest.raises(RequestError), calling("the gateway"):
        EdgeStub(channel).Sync(SyncRequest(agent="gate", **fields))
