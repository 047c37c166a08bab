"""The copy and the spool, fed straight from another database."""

import random
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from mien.core.arrays import unit
from mien.core.errors import GalleryError
from mien.edge import spool
from mien.edge.gallery_copy import GalleryCopy
from mien.embedding.embedder import FaceEmbedder
from mien.models.trained import AddedEmbedder
from mien.pipeline import Mien
from mien.pipeline.events import Event, EventKind
from mien.store.sqlite import Sqlite
from mien.verification import changes
from mien.verification.gallery import Gallery
from mien.verification.records import Portrait, Record, photo_id_of

NOON = datetime(2027, 1, 5, 12, tzinfo=UTC)


@pytest.fixture
def local(tmp_path):
    with closing(Sqlite(tmp_path / "agent")) as database:
        yield Gallery(database)


def catch_up(copy, gallery, pages=1000):
    for _ in range(pages):
        with gallery.database.reading() as connection:
            found = changes.changes_since(connection, copy.position())
        copy.apply(found)
        if not found.more:
            return


def contents(gallery, model):
    return {
        record.name: [photo.embeddings[model].tolist() for photo in record.portraits]
        for record in gallery.records()
    }


def naming(person, track):
    at = NOON + timedelta(seconds=track)
    return Event(EventKind.PERSON_NAMED, "", "run", track, at, person, 0.8)


@pytest.mark.parametrize("seed", range(3))
def test_after_any_changes_the_copy_catches_up(mien, local, embedder, monkeypatch, seed):
    monkeypatch.setattr(changes, "PHOTOS_PER_PAGE", 2)
    chance, numbers = random.Random(seed), np.random.default_rng(seed)
    gallery, model = mien.gallery, embedder.model_id
    copy = GalleryCopy(local, embedder, model)

    def someone():
        return chance.choice(["Ada", "ADA", "Bo", "Zoë", "李"])

    def enrol(name):
        vector = unit(numbers.normal(size=128).astype(np.float32))
        gallery.add([Record(name, [Portrait(b"", chance.randbytes(16), "", 1, {model: vector})])])

    def remove_photo(name):
        photo = chance.choice(gallery.record(name).portraits)
        gallery.remove_photo(name, photo_id_of(photo.digest))

    def rename(name):
        gallery.rename(name, someone())

    def fetch_a_page(_):
        catch_up(copy, gallery, pages=1)

    steps = enrol, enrol, rename, rename, remove_photo, gallery.forget, fetch_a_page
    for _ in range(6):
        for _ in range(15):
            with suppress(GalleryError):
                chance.choice(steps)(someone())
        catch_up(copy, gallery)
        assert contents(local, model) == contents(gallery, model)


def test_another_embedder_gets_crops_and_keeps_none(knows_grace, local, embedder, calibrated):
    catch_up(GalleryCopy(local, embedder, embedder.model_id), knows_grace.gallery)
    wide = FaceEmbedder(AddedEmbedder("wide", *calibrated), knows_grace.runtime)
    with closing(spool.Spool(local.database, lambda: None)) as waiting:
        waiting.store([naming("Grace", 1)])
        catch_up(GalleryCopy(local, wide, wide.model_id), knows_grace.gallery)
        assert waiting.oldest()[0][0].person == "Grace"
    (photo,) = local.record("Grace").portraits
    assert (photo.png, len(photo.embeddings[wide.model_id])) == (b"", 512)


def test_another_stacks_gallery_replaces_the_copy(knows_grace, local, embedder, media, tmp_path):
    copy = GalleryCopy(local, embedder, embedder.model_id)
    catch_up(copy, knows_grace.gallery)
    with Mien(data=tmp_path / "other", runtime=knows_grace.runtime) as other:
        other.enroll("Eileen", media / "eileen.jpg")
        catch_up(copy, other.gallery)
    assert [person.name for person in local.people()] == ["Eileen"]


def test_a_full_spool_drops_its_oldest_events(knows_grace, monkeypatch, caplog):
    monkeypatch.setattr(spool, "MOST_EVENTS", 600)
    with closing(spool.Spool(knows_grace.database, lambda: None)) as waiting:
        for first in range(0, 1000, 100):
            waiting.store([naming("Grace", track) for track in range(first, first + 100)])
        page, more = waiting.oldest()
        assert ([event.track for event in page], more) == (list(range(400, 900)), 100)
        waiting.confirm(page[-1])
        assert waiting.oldest()[0][0].track == 900
    assert caplog.text.count("being dropped") == 1


def test_a_copy_and_a_spool_of_version_0006_open(tmp_path, embedder):
    with closing(sqlite3.connect(tmp_path / "mien.db")) as stored:
        stored.executescript((Path(__file__).parents[2] / "data/agent-0006.sql").read_text("utf-8"))
    with closing(Sqlite(tmp_path)) as database, closing(spool.Spool(database, print)) as waiting:
        copy = GalleryCopy(Gallery(database), embedder, embedder.model_id)
        assert copy.position().last_photo == 1
        assert [(event.person, event.at) for event in waiting.oldest()[0]] == [("Zoë", NOON)]
