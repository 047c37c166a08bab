"""The real docker-compose.yml as a throwaway project: `make test-containers`."""

import json
import os
import secrets
import subprocess
from base64 import b64encode
from pathlib import Path
from urllib.request import Request, urlopen

import httpx2
import pytest

from mien.core.errors import AccessError, UnavailableError
from mien.training.client import TrainingClient
from tests.servers import eventually, free_port, program, prometheus_numbers

pytestmark = pytest.mark.timeout(1200)

ROOT = Path(__file__).parents[2]
HAS_GRAFANA = os.environ.get("GRAFANA_IMAGE") != "none"
CAMERA = """
import time, numpy, PIL.Image, cameras
cameras.MjpegCamera([numpy.array(PIL.Image.open("/media/grace.jpg"))], 5, at=("0.0.0.0", 8080))
time.sleep(1200)
"""


class Project:
    def __init__(self):
        self.name = f"mien-test-{secrets.token_hex(4)}"
        self.ports = {name: free_port() for name in ("MIEN", "CONSOLE", "PROMETHEUS", "GRAFANA")}
        self._variables = {f"{name}_PORT": str(port) for name, port in self.ports.items()}

    def docker(self, *arguments):
        variables = os.environ | self._variables | {"COMPOSE_PROJECT_NAME": self.name}
        command = [program("docker"), *arguments]
        done = subprocess.run(command, cwd=ROOT, env=variables, text=True, capture_output=True)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout.strip()

    def up(self, *options):
        listed = self.docker("compose", "config", "--services").split()
        wanted = [name for name in listed if name != "init" and (HAS_GRAFANA or name != "grafana")]
        self.docker("compose", "up", "--wait", *options, *wanted)

    def secret(self, service, name):
        return self.docker("compose", "exec", "-T", service, "cat", f"/secrets/{name}/value")

    def client(self, **options):
        options.setdefault("token", self.secret("gateway", "token"))
        return TrainingClient(f"127.0.0.1:{self.ports['MIEN']}", **options)


@pytest.fixture(scope="module")
def project(media):
    running = Project()
    try:
        running.up("--build")
        with running.client() as client:
            client.enroll("Grace", media / "grace.jpg")
        yield running
    finally:
        print(running.docker("compose", "logs", "--tail", "30"))
        running.docker("compose", "down", "--volumes", "--rmi", "local")


@pytest.fixture
def camera(project, media):
    media.chmod(0o755)
    image = project.docker("compose", "images", "--quiet", "tracking")
    mounts = f"--volume={ROOT / 'tests/cameras.py'}:/cameras.py:ro", f"--volume={media}:/media:ro"
    network = f"--network={project.name}_default", "--network-alias=camera"
    started = project.docker(
        "run", "--detach", *mounts, *network, "--entrypoint=python", image, "-c", CAMERA
    )
    yield "http://camera:8080/live"
    project.docker("rm", "--force", started)


def test_it_answers_as_the_embedded_engine_does(project, knows_grace, media):
    with project.client() as client:
        ours, theirs = (
            [result.names for result in each.analyze(media)] for each in (client, knows_grace)
        )
    assert ours == theirs
    assert ours[0] == ["Grace"]


def test_it_is_closed_by_default(project):
    with project.client(token=None) as client, pytest.raises(AccessError):
        client.people()
    assert "NOAUTH" in project.docker("compose", "exec", "-T", "redis", "redis-cli", "ping")
    containers = json.loads(
        project.docker("inspect", *project.docker("compose", "ps", "--quiet").split())
    )
    published = [
        each
        for one in containers
        for port in one["HostConfig"]["PortBindings"].values()
        for each in port
    ]
    assert {each["HostIp"] for each in published} == {"127.0.0.1"}
    assert not {each["Config"]["User"] for each in containers} & {"", "0", "root"}
    made = {project.secret("gateway", name) for name in ("token", "redis", "postgres")}
    assert [len(each) for each in made] == [48] * 3
    assert not any(each in json.dumps(containers) for each in made)


def test_the_console_wants_the_token_and_analyses_an_upload(project, media):
    url = f"http://127.0.0.1:{project.ports['CONSOLE']}/api"
    with httpx2.Client(base_url=url, timeout=60, trust_env=False) as http:
        assert http.get("people").status_code == 401
        http.headers["Authorization"] = f"Bearer {project.secret('gateway', 'token')}"
        upload = {"file": ("crossing.mp4", (media / "crossing.mp4").read_bytes())}
        end = json.loads(http.post("analyze", files=upload).text.splitlines()[-1])["end"]
    assert {each["person"] for each in end["people"]} == {"Grace", None}


def test_a_worker_trains_a_model_that_is_then_served(project, labelled, media):
    def label():
        return client.analyze_photo(media / "eileen.jpg", expression=True).faces[0].expression.label

    with project.client() as client:
        job = client.submit("head", labelled, options={"epochs": 4, "batch_size": 4})
        *_, job = client.follow(job.id)
        assert (job.error, label()) == (None, "happy")
        client.shelf.activate(job.model)
        eventually(lambda: label() == "fear", 3)


def test_people_and_cameras_outlast_the_containers_and_replicas_join(project, camera):
    with project.client() as client:
        client.add_camera("hall", camera)
        project.docker("compose", "rm", "--stop", "--force")
        project.up("--scale", "detection=2")
        named = eventually(
            lambda: next(each for each in client.watch("hall") if each.names),
            ignoring=[UnavailableError],
        )
        assert named.names == ["Grace"]
    url = f"http://127.0.0.1:{project.ports['PROMETHEUS']}"
    eventually(lambda: prometheus_numbers(url, "up{service='detection'} == 1") == [1, 1], 90)
    eventually(lambda: prometheus_numbers(url, "mien_camera_up") == [1], 30)


@pytest.mark.skipif(not HAS_GRAFANA, reason="there is no stand-in for Grafana")
def test_grafana_loads_the_dashboard(project):
    login = b64encode(f"admin:{project.secret('grafana', 'grafana')}".encode()).decode()
    url = f"http://127.0.0.1:{project.ports['GRAFANA']}/api/dashboards/uid/mien"
    with urlopen(Request(url, None, {"Authorization": f"Basic {login}"})) as answer:
        assert json.load(answer)["dashboard"]["panels"]
