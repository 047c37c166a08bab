"""The docs' examples run, and what cannot run here in a few seconds at least parses.

An example may use ada.jpg, hall.mp4, people/ and faces/, and a command any other photo or video.
Ada is enrolled. Its cameras and its server are replaced by the tests' own.
"""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from mien.cli.main import app
from mien.core.errors import ModelError
from mien.pipeline import Mien
from tests.pages import NOT_RUN, PAGES, ROOT, Page

QUICK = re.compile(
    r"enroll|analyze|verify|people|models (list|activate|rollback)|streams|jobs list"
    r"|train head faces/"
)
ENDLESS = re.compile(r"up\b|serve|console|streams watch|edge run|analyze (.*://|\d+( |$))")
NEEDS_A_STACK = re.compile(r"MIEN_SERVER|--server|mien (streams|jobs)|Client\(")
STAND_INS = {".jpg": "grace.jpg", ".mp4": "crossing.mp4"}
RELATIVE_PATH = re.compile(r"\w[\w-]*(/\w[\w-]*)*(/|\.\w+)?")


def each_page(wanted=lambda page: True):
    return pytest.mark.parametrize("page", list(filter(wanted, PAGES)), ids=repr)


def quick_commands(block):
    """None, unless all that end are quick: a command may need what an earlier one made."""
    ending = [words for words in block.commands if not ENDLESS.match(" ".join(words))]
    are_quick = all(QUICK.match(" ".join(words)) for words in ending)
    has_placeholders = any(re.fullmatch(r"[A-Z_.]{3,}", word) for each in ending for word in each)
    return ending if block.is_runnable and are_quick and not has_placeholders else []


def program_of(page):
    return "\n".join(block.text for block in page.blocks("python") if block.is_runnable)


@pytest.fixture
def folder(tmp_path, media, labelled, runtime, monkeypatch):
    """The reader's working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MIEN_DATA", str(tmp_path / "data"))
    (tmp_path / "faces").symlink_to(labelled)
    (tmp_path / "people").mkdir()
    for name in ("ada.jpg", "people/Ada.jpg", "hall.mp4"):
        shutil.copy(media / STAND_INS[Path(name).suffix], name)
    with Mien(runtime=runtime) as mien:
        mien.enroll("Ada", "ada.jpg")
    return tmp_path


@pytest.fixture
def join_stack(client, stack, folder, monkeypatch):
    """Gives what points the examples at the stack, which is left without their models."""
    client.rename("Grace", "Ada")
    before = client.shelf.listing()

    def join():
        monkeypatch.setenv("MIEN_SERVER", stack.address)
        monkeypatch.setenv("MIEN_TOKEN", stack.credentials["token"])

    yield join
    with suppress(ModelError):
        while client.shelf.listing()[: len(before)] != before:
            client.shelf.roll_back()
    for model in client.shelf.listing()[len(before) :]:
        client.shelf.remove(model.name)


@pytest.fixture
def localised(stack, camera):
    def replace(text):
        text = re.sub(r"(grpcs://)?[\w.-]+:7070", stack.address, text)
        text = re.sub(r"rtsps?://[^\s\"']+", camera.url, text)
        assert "://" not in text.replace(camera.url, ""), f"mark this block with {NOT_RUN}"
        return text

    return replace


@each_page(program_of)
def test_the_python_examples_run(page, join_stack, localised):
    if NEEDS_A_STACK.search(program := program_of(page)):
        join_stack()
    done = subprocess.run(
        [sys.executable, "-c", localised(program)], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    if re.search(r"print\(.*\.(names|person)\b", program):
        assert "Ada" in done.stdout


@each_page(lambda page: any(map(quick_commands, page.shell_blocks)))
def test_the_quick_commands_run(page, join_stack, localised, media, monkeypatch):
    for block in page.shell_blocks:
        monkeypatch.delenv("MIEN_SERVER", raising=False)
        if NEEDS_A_STACK.search(block.text):
            join_stack()
        for words in quick_commands(block):
            for path in map(Path, filter(RELATIVE_PATH.fullmatch, words)):
                if path.suffix in STAND_INS and not path.exists():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(media / STAND_INS[path.suffix], path)
            done = CliRunner().invoke(app, list(map(localised, words)), catch_exceptions=False)
            assert done.exit_code == 0, (words, done.output)


def disarmed(command):
    command.callback = None
    for each in getattr(command, "commands", {}).values():
        disarmed(each)
    return command


@each_page(lambda page: page.shell_blocks)
def test_every_command_parses(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parser = disarmed(get_command(app))
    for words in (words for block in page.shell_blocks for words in block.commands):
        for path in map(Path, filter(RELATIVE_PATH.fullmatch, words)):  # some must exist
            (path.parent if path.suffix else path).mkdir(parents=True, exist_ok=True)
            path.touch()
        assert not parser.main(words, "mien", standalone_mode=False)


@each_page()
def test_the_commands_and_options_in_the_text_exist(page):
    def options_of(command):
        return {name for each in command.params for name in (*each.opts, *each.secondary_opts)}

    root = get_command(app)
    for span in (each for each in page.code_spans if each.startswith("mien ")):
        command = root
        for word in takewhile(re.compile(r"[a-z][a-z0-9|-]*").fullmatch, span.split()[1:]):
            if verbs := getattr(command, "commands", None):
                assert set(word.split("|")) <= set(verbs), span
                command = verbs[word.split("|")[0]]
        if not hasattr(command, "commands"):
            assert set(re.findall(r"--[a-z-]+", span)) <= {"--help", *options_of(command)}, span


@each_page()
def test_the_scripts_and_links_exist(page):
    code = "\n".join([*page.code_spans, *(block.text for block in page.shell_blocks)])
    modules = re.findall(r"python -m ((?:benchmarks|examples)\.\w+)", code)
    paths = [name.replace(".", os.sep) + ".py" for name in modules]
    for path in paths + re.findall(r"python (scripts/\S+)", code):
        assert (ROOT / path).is_file()
    rules = re.findall(r"^([\w -]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"^make ([\w-]+)", code, re.MULTILINE)) <= set(" ".join(rules).split())
    for link in page.links:
        name, _, anchor = link.partition("#")
        assert (target := page.path.parent / (name or page.path.name)).exists(), link
        assert not anchor or anchor in Page(target).anchors, link
