"""The files in `deploy/`, with a real Prometheus."""

import json
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import yaml

from mien.v1.edge_pb2 import SyncRequest
from mien.v1.edge_pb2_grpc import EdgeStub
from tests.servers import Process, eventually, free_port, program, prometheus_numbers

DEPLOY = Path(__file__).parents[2] / "deploy"


class Prometheus(Process):
    """With the shipped settings, but for where the gateway is and how often it is read."""

    def __init__(self, stack, folder):
        self.url, self._folder = f"http://127.0.0.1:{free_port()}", folder
        (folder / "token").write_text(stack.credentials["token"])
        settings = (DEPLOY / "prometheus/prometheus.yml").read_text()
        for shipped, ours in {
            "gateway:7071": f"127.0.0.1:{stack.metrics_port}",
            "/secrets/token/value": folder / "token",
            "alerts.yml": DEPLOY / "prometheus/alerts.yml",
            "10s": "1s",
        }.items():
            settings = settings.replace(shipped, str(ours))
        (folder / "prometheus.yml").write_text(settings)

    def spawn(self):
        options = [
            f"--config.file={self._folder}/prometheus.yml",
            f"--storage.tsdb.path={self._folder}/data",
            f"--web.listen-address={self.url.removeprefix('http://')}",
        ]
        return subprocess.Popen([program("prometheus"), *options], stderr=subprocess.DEVNULL)

    def answers(self):
        with suppress(OSError), urlopen(f"{self.url}/-/ready"):
            return True

    def numbers(self, query):
        return prometheus_numbers(self.url, query)


def test_every_query_of_the_dashboard_and_the_alerts_has_data(client, stack, camera, tmp_path):
    panels = json.loads((DEPLOY / "grafana/dashboards/mien.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    queries += set(re.findall(r"mien_\w+", (DEPLOY / "prometheus/alerts.yml").read_text()))
    client.add_camera("hall", camera.url)
    with stack.channel() as channel:
        EdgeStub(channel).Sync(SyncRequest(agent="gate", watching=True))
    with Prometheus(stack, tmp_path) as prometheus:
        eventually(lambda: prometheus.numbers("up") == [1] * 8, 30)
        for query in queries:
            eventually(lambda query=query: prometheus.numbers(query))
        assert prometheus.numbers("mien_camera_up") == [1]
        assert prometheus.numbers("ALERTS{severity='critical'}") == []
    source = yaml.safe_load(
        (DEPLOY / "grafana/provisioning/datasources/prometheus.yml").read_text()
    )
    assert {panel["datasource"]["uid"] for panel in panels} == {source["datasources"][0]["uid"]}


def test_the_alerts_fire_when_they_should():
    cases = Path(__file__).with_name("alerts_test.yml")
    done = subprocess.run(
        [program("promtool"), "test", "rules", cases], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    for alert in re.findall(r"alert: (\w+)", (DEPLOY / "prometheus/alerts.yml").read_text()):
        assert alert in cases.read_text()
