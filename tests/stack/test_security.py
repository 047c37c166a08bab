"""Safe defaults, against servers that the tests run on loopback."""

import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import grpc
import psutil
import pytest
import redis as redis_py

from mien.bus import roster
from mien.bus.connection import Bus
from mien.core.errors import AccessError, ForbiddenHostError, MediaError, UnavailableError
from mien.edge.agent import Agent
from mien.edge.link import Upstream
from mien.gateway.client import Client
from mien.serving.channels import is_ready
from mien.serving.settings import Credentials
from mien.v1.gateway_pb2_grpc import GatewayStub
from mien.v1.media_pb2 import Chunk
from tests.servers import WITHOUT_TRAINING, Redis, Stack, eventually, program


@pytest.mark.parametrize("token", [None, "a-token-for-the-test"])
def test_every_service_wants_the_token_but_for_health(stack, redis, token):
    replicas = roster.running(Bus(redis.url))
    assert {replica.service for replica in replicas} == {
        *roster.SERVICES,
        *roster.TRAINING_SERVICES,
    }
    for replica in replicas:
        with Client(replica.address, token=token) as intruder, pytest.raises(AccessError):
            intruder.people()
        with grpc.insecure_channel(replica.address) as channel:
            assert is_ready(channel)
        with pytest.raises(HTTPError, match="401"):
            urlopen(
                Request(f"{replica.metrics}/metrics", None, {"Authorization": f"Bearer {token}"})
            )


@pytest.mark.parametrize("verb", [["up"], ["serve", "tracking"], ["console"]])
def test_nothing_listens_beyond_loopback_without_a_token(cli, verb):
    assert "MIEN_TOKEN" in cli(*verb, "--host", "0.0.0.0", "--port", "0", status=1).stderr


@pytest.mark.parametrize("verb", [["up"], ["serve", "tracking"]])
def test_a_port_is_never_shared(cli, stack, verb):
    refused = cli(*verb, "--port", str(stack.port), "--metrics-port", "0", status=1)
    assert f"cannot listen on 127.0.0.1:{stack.port}" in refused.stderr


@pytest.mark.parametrize("saving", [["--save", "900 1"], ["--appendonly", "yes"]])
def test_a_redis_that_saves_to_disk_is_refused(cli, saving, tmp_path):
    with Redis(*saving, "--dir", str(tmp_path)) as server:
        refused = cli("up", "--port", "0", "--redis", server.url, status=1)
    assert "would write faces to its disk" in refused.stderr


def test_a_wrong_password_is_named_and_not_shown(cli, redis, postgres):
    for option, url in (
        ("--redis", f"redis://:hunter2@127.0.0.1:{redis.port}"),
        ("--database", f"postgresql://mien:hunter2@127.0.0.1:{postgres.port}/postgres"),
        ("--database", "postgresql://mien:p@hunter2@127.0.0.1/postgres"),
    ):
        said = cli("serve", "verification", "--port", "0", option, url, status=1).stderr
        assert "password" in said.lower()
        assert "hunter2" not in said


def test_tls_and_mien_ups_own_redis(tmp_path, media, bundle):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    new = "req -x509 -newkey rsa:2048 -nodes -subj /CN=mien -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *new.split(), "-out", cert, "-keyout", key], check=True)
    with Stack(
        *WITHOUT_TRAINING, MIEN_DATA=tmp_path, MIEN_TLS_CERT=cert, MIEN_TLS_KEY=key
    ) as stack:
        assert f"--server {stack.address}" in stack.printed
        with stack.client() as client:
            assert len(client.analyze_photo(media / "grace.jpg").faces) == 1
            upstream = Upstream(stack.address, "gate", Credentials(tls_ca=cert))
            with Agent(bundle, "cpu", upstream, data=tmp_path) as agent:
                list(agent.analyze(media / "crossing.mp4"))
            assert next(client.events(after=0)).camera == "gate"
        for untrusting in (stack.client(tls_ca=None), Client(f"127.0.0.1:{stack.port}")):
            with untrusting, pytest.raises(UnavailableError):
                untrusting.people()
        trusting = ssl.create_default_context(cafile=cert)
        with urlopen(f"https://127.0.0.1:{stack.metrics_port}/metrics", context=trusting) as page:
            assert b"mien_ready 1" in page.read()
        assert stack.console.startswith("https://")
        with stack.http(verify=trusting) as http:
            assert http.get("people").json()["total"] == 0

        ports = {
            name: [
                each.laddr for each in child.net_connections() if each.status == psutil.CONN_LISTEN
            ]
            for name, child in stack.children().items()
        }
        assert all(each.ip.endswith("127.0.0.1") for own in ports.values() for each in own)
        with pytest.raises(redis_py.AuthenticationError):
            redis_py.Redis(*ports["redis-server"][0], protocol=2, retry=None).ping()


@pytest.mark.parametrize(
    "form",
    ["{}", "file://{}", "concat:{}", "subfile,,start,0,end,0,,:{}", "0", "ftp://127.0.0.1/a"],
)
def test_a_camera_is_only_ever_a_camera(client, media, form):
    with pytest.raises(MediaError, match="must start with"):
        client.add_camera("sly", form.format(media / "crossing.mp4"))


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile {}\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nfile://{}\n#EXT-X-ENDLIST\n",
    ],
)
def test_an_upload_cannot_point_at_the_servers_files(channel, media, playlist):
    upload = Chunk(name="list.m3u8", data=playlist.format(media / "crossing.mp4").encode())
    with pytest.raises(grpc.RpcError, match="not a photo or a video"):
        next(GatewayStub(channel).AnalyzeVideo(iter([upload])))


def test_a_camera_must_be_on_an_allowed_host_and_may_not_redirect(client, camera):
    with pytest.raises(ForbiddenHostError, match="MIEN_CAMERA_HOSTS"):
        client.add_camera("elsewhere", f"rtsp://localhost:{camera.port}/live")

    class Redirecting(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(302)
            self.send_header("Location", f"http://127.0.0.1:{server.server_port}/onward")
            self.end_headers()

    asked = []
    with HTTPServer(("127.0.0.1", 0), Redirecting) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        client.add_camera("sly", f"http://127.0.0.1:{server.server_port}/first")
        eventually(lambda: client.cameras()[0].error)
        server.shutdown()
    assert set(asked) == {"/first"}
