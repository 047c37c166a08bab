"""Several processes on one gallery, and one that is killed."""

import random
import subprocess
import sys
import time

import pytest

from examples.scenes import portrait
from mien.pipeline import Mien

WRITER = """
import itertools, sys
from dataclasses import replace
from mien.pipeline import Mien, Record

mien = Mien(data=sys.argv[1])
(portrait,) = mien.person("Grace").portraits
photos = [replace(portrait, digest=bytes([n])) for n in range(30)]
for number in itertools.count():
    mien.gallery.add([Record(f"{sys.argv[2]} {number}", photos)])
    print(f"{sys.argv[2]} {number}", flush=True)
"""


@pytest.mark.parametrize("seed", range(4))
def test_a_kill_amid_writes_leaves_whole_people_and_loses_none(knows_grace, runtime, seed):
    """The writers do nothing but commit, so the kill lands inside a transaction."""
    data = knows_grace.settings.data
    knows_grace.close()
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", WRITER, data, name], stdout=subprocess.PIPE, text=True
        )
        for name in "AB"
    ]
    acknowledged = [writer.stdout.readline().strip() for writer in writers]
    time.sleep(random.Random(seed).uniform(0, 0.2))
    for writer in writers:
        writer.kill()
    for writer in writers:
        acknowledged += writer.communicate()[0].splitlines()

    with Mien(data=data, runtime=runtime) as mien:
        photos = {person.name: person.photos for person in mien.people()}
        assert photos.keys() >= set(acknowledged)
        assert {count for name, count in photos.items() if name != "Grace"} == {30}
        assert len(mien.stages.matcher.search) == sum(photos.values())
        with mien.gallery.database.reading() as connection:
            assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"


def test_a_killed_enrolment_is_finished_by_running_it_again(command, cli, mien, tmp_path):
    for number in range(12):
        (folder := tmp_path / "people" / f"p{number}").mkdir(parents=True)
        for angle in (number, -1 - number):
            portrait("grace").rotate(angle).save(folder / f"{angle}.jpg")
    arguments = command("enroll", "--from", tmp_path / "people")
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        process.kill()
    assert {person.photos for person in mien.people()} == {2}
    cli("enroll", "--from", "people")
    assert [person.photos for person in mien.people()] == [2] * 12


def test_processes_may_race_to_create_the_gallery(command, mien, media):
    processes = [
        subprocess.Popen(command("enroll", f"p{n}", media / "grace.jpg")) for n in range(4)
    ]
    assert [process.wait() for process in processes] == [0] * 4
    assert len(mien.people()) == 4
