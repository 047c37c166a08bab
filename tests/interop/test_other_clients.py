"""Clients that share no code with Mien: `make test-interop`. They need grpcurl, and npm."""

import json
import os
import shutil
import subprocess
from base64 import b64encode
from pathlib import Path

import pytest

from tests.servers import Stack, program

ROOT = Path(__file__).parents[2]
TOKEN = "a-token-for-the-tests"


@pytest.fixture
def stack(tmp_path):
    with Stack(MIEN_DATA=tmp_path, MIEN_TOKEN=TOKEN) as running:
        yield running


def test_grpcurl_by_reflection_alone(stack, media):
    def call(method, request):
        options = "-plaintext", "-H", f"authorization: Bearer {TOKEN}", "-d", "@"
        command = program("grpcurl"), *options, stack.address, f"mien.v1.{method}"
        return json.loads(subprocess.check_output(command, input=json.dumps(request), text=True))

    photo = {"file": b64encode((media / "grace.jpg").read_bytes()).decode()}
    assert call("Verification/Enroll", {"name": "Grace", "photos": [photo]})["added"] == 1
    assert call("Gateway/AnalyzePhoto", photo)["faces"][0]["person"] == "Grace"


def test_a_javascript_client_generated_from_the_contract(stack, media, tmp_path):
    shutil.copytree(ROOT / "proto", tmp_path / "proto")
    folder = shutil.copytree(ROOT / "examples/node", tmp_path / "examples/node")
    for step in (["install", "--no-audit"], ["run", "generate"]):
        subprocess.run([program("npm"), *step], cwd=folder, check=True)
    variables = os.environ | {"MIEN_SERVER": stack.address, "MIEN_TOKEN": TOKEN}
    command = program("node"), "client.js", "Grace", media / "grace.jpg", media / "grace.jpg"
    assert subprocess.check_output(command, cwd=folder, env=variables).startswith(b"Grace [")
