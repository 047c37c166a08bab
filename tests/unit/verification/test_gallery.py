import gzip
import json
import os
import random
import sqlite3
import stat
import threading
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from hypothesis import given
from hypothesis import strategies as st

from mien.models.registry import SFACE
from mien.pipeline import GalleryError, Mien, Person, UnknownPersonError
from mien.store import schema
from mien.store.sqlite import Sqlite
from mien.verification import index
from mien.verification.names import clean_name, key_of
from tests.properties import seeded


def contents(mien):
    return [
        (each.name, p.png, p.origin, p.quality, p.enrolled_at, p.embeddings[SFACE.id].tobytes())
        for each in mien.gallery.records()
        for p in each.portraits
    ]


def files_of(mien):
    return b"".join(path.read_bytes() for path in mien.settings.data.iterdir())


def test_the_migrations_build_the_schema(mien):
    scripts = ScriptDirectory(Path(schema.__file__).with_name("migrations"))
    assert scripts.get_current_head() == schema.VERSION
    with mien.gallery.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_newer_or_foreign_file_is_refused_and_left_alone(mien, tmp_path):
    with closing(sqlite3.connect(mien.gallery.database.path)) as raw, raw:
        raw.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(GalleryError, match="newer Mien"):
        Sqlite(mien.settings.data)
    (tmp_path / "mien.db").write_text("a diary " * 99)
    with pytest.raises(GalleryError, match="not a database"):
        Sqlite(tmp_path)
    assert (tmp_path / "mien.db").read_text() == "a diary " * 99


def test_only_the_owner_can_read_faces(mien, record, tmp_path):
    mien.gallery.add([record("Ada")])
    mien.export_people(tmp_path / "export")
    for path in [tmp_path / "export", mien.settings.data, *mien.settings.data.glob("mien.db*")]:
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def test_a_name_is_one_person_however_it_is_typed(mien, record):
    odd = "Robert'); DROP TABLE people;-- %_"
    mien.gallery.add([record("Zoe\u0308  Ray"), record(odd)])
    mien.gallery.add([record(" ZOË RAY")])
    assert mien.people() == [Person(odd, 1), Person("Zoë Ray", 2)]


@seeded
@given(st.text(max_size=12))
def test_cleaning_a_name_settles_at_once_or_refuses(name):
    try:
        cleaned = clean_name(name)
    except GalleryError:
        return
    assert clean_name(cleaned) == cleaned
    assert key_of(cleaned) == key_of(name)
    assert not {"\n", "\x1b", "\0"} & set(cleaned)


def test_rename(mien, record):
    mien.gallery.add([record("Ada"), record("Bo")])
    mien.rename("ada", "ADA")
    with pytest.raises(GalleryError, match="Bo is already enrolled"):
        mien.rename("Ada", "bo")
    assert [person.name for person in mien.people()] == ["ADA", "Bo"]


def test_forgetting_is_all_or_none(mien, record):
    mien.gallery.add([record("Ada")])
    with pytest.raises(UnknownPersonError, match="Bo"):
        mien.forget("Ada", "Bo")
    assert mien.people() == [Person("Ada", 1)]


def test_forgetting_leaves_no_trace_while_another_engine_has_the_gallery_open(mien, record):
    people = [record(f"person {random.Random(n).getrandbits(64):x}") for n in range(1500)]
    mien.gallery.add(people)
    with Mien(data=mien.settings.data) as other:
        other.rename(people[0].name, "An alias")
        mien.forget("An alias", *(each.name for each in people[2::2]))
        files = files_of(mien)
    assert b"An alias" not in files
    for number, each in enumerate(people[:400]):
        (portrait,) = each.portraits
        vector = portrait.embeddings[SFACE.id]
        traces = [each.name.encode(), portrait.digest, portrait.png[60:92]]
        traces += [vector.tobytes()[:32], index.encode(vector)]
        assert [trace in files for trace in traces] == [number % 2 == 1] * 5


def test_forgetting_waits_for_another_connections_checkpoint(mien, record):
    def keep_checkpointing():
        with closing(sqlite3.connect(mien.gallery.database.path)) as other:
            while not done.is_set():
                other.execute("PRAGMA wal_checkpoint(PASSIVE)")

    names, done = [f"Ada Lovelace {number}" for number in range(10)], threading.Event()
    mien.gallery.add(map(record, names))
    threading.Thread(target=keep_checkpointing).start()
    try:
        for name in names:
            mien.forget(name)
    finally:
        done.set()
    assert b"Ada Lovelace" not in files_of(mien)


def test_an_interrupted_forget_is_finished_by_the_next_to_open(mien, record, monkeypatch):
    mien.gallery.add([record("Ada Lovelace")])
    monkeypatch.setattr(mien.gallery.database, "scrub", lambda: os.close(-1))
    with pytest.raises(OSError, match="Bad file"):
        mien.forget("Ada Lovelace")
    assert b"Ada Lovelace" in files_of(mien)
    assert Mien(data=mien.settings.data).people() == []
    assert b"Ada Lovelace" not in files_of(mien)


def test_export_and_import_round_trip(knows_grace, record, tmp_path):
    knows_grace.gallery.add([record("王菲"), record("王菲")])
    assert knows_grace.export_people(tmp_path / "people.gz") == 2
    with Mien(data=tmp_path / "other") as other:
        assert other.import_people(tmp_path / "people.gz") == 3
        assert other.import_people(tmp_path / "people.gz") == 0
        assert contents(other) == contents(knows_grace)


def test_export_does_not_replace_other_files(knows_grace, tmp_path):
    knows_grace.export_people(tmp_path / "people.gz")
    knows_grace.export_people(tmp_path / "people.gz")
    with pytest.raises(GalleryError, match="left as it is"):
        knows_grace.export_people(knows_grace.gallery.database.path)


@pytest.mark.parametrize(
    "change",
    [
        {"name": 3},
        {"crop": "AAAA"},
        {"quality": "high"},
        {"embeddings": {SFACE.id: "AAAAAA=="}},
        None,
    ],
)
def test_a_damaged_export_imports_nothing(mien, record, tmp_path, change):
    path = tmp_path / "people.gz"
    with Mien(data=tmp_path / "other") as other:
        other.gallery.add(record(f"person {n}") for n in range(600))
        other.export_people(path)
    if change is None:
        path.write_bytes(path.read_bytes()[:-9])
    else:
        *lines, last = gzip.decompress(path.read_bytes()).decode().splitlines()
        lines.append(json.dumps(json.loads(last) | change))
        path.write_bytes(gzip.compress("\n".join(lines).encode(), 1))
    with pytest.raises(GalleryError, match="damaged"):
        mien.import_people(path)
    assert mien.people() == []


@pytest.mark.parametrize(
    "stored", sorted(Path(__file__).parents[2].glob("data/gallery-*")), ids=lambda path: path.name
)
def test_every_stored_format_still_opens(mien, stored, record):
    """Each holds one blank photo of Zoë, as the release that brought in its version wrote it."""
    if stored.suffix == ".sql":
        mien.settings.data.mkdir()
        with closing(sqlite3.connect(mien.settings.data / "mien.db")) as raw:
            raw.executescript(stored.read_text(encoding="utf-8"))
    else:
        (archive := mien.settings.data.with_name("old")).write_bytes(
            gzip.compress(stored.read_bytes())
        )
        mien.import_people(archive)
    (portrait,) = mien.person("Zoë").portraits
    assert portrait.origin == "Zoë.jpg"
    mien.gallery.add(record(f"person {n}", portrait.embeddings[SFACE.id][::-1]) for n in range(50))
    assert mien.stages.matcher.identify(portrait.embeddings[SFACE.id]).person == "Zoë"
