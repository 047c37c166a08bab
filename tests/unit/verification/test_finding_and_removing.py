import pytest

from mien.models.registry import SFACE
from mien.pipeline import GalleryError, Mien, UnknownPhotoError
from mien.v1.edge_pb2 import GalleryPosition
from mien.verification.changes import changes_since


def test_a_search_takes_words_in_any_order_and_case_and_no_wildcards(mien, record):
    mien.gallery.add(map(record, ["Ada King", "King Zoë", "Straße 5%", "a_b", "axb"]))
    for text, found in {
        " KING ": ["Ada King", "King Zoë"],
        "zoe\u0308 king": ["King Zoë"],
        "STRASSE": ["Straße 5%"],
        "%": ["Straße 5%"],
        "a_b": ["a_b"],
        "queen": [],
    }.items():
        page = mien.find_people(text)
        assert ([each.name for each in page.people], page.total) == (found, len(found))


def test_pages_skip_nobody_when_the_last_of_one_is_forgotten(mien, record):
    mien.gallery.add(map(record, "abcde"))
    first = mien.find_people(limit=2, covers=True)
    assert (first.total, first.more) == (5, True)
    assert first.people[0].cover == mien.person("a").portraits[0].png
    mien.forget("b")
    rest = mien.find_people(after="B", limit=3)
    assert ([each.name for each in rest.people], rest.total, rest.more) == (list("cde"), 4, False)


def test_a_removed_photo_names_nobody_and_is_erased_everywhere(knows_grace, media, runtime):
    def changes(position):
        with mien.database.reading() as connection:
            return changes_since(connection, position)

    mien = knows_grace
    mien.enroll("Grace", media / "eileen.jpg")
    kept, wrong = mien.person("Grace").portraits
    copied = changes(GalleryPosition(model=SFACE.id))
    with Mien(data=mien.settings.data, runtime=runtime) as other:
        assert other.analyze_photo(media / "eileen.jpg").names == ["Grace"]
        mien.remove_photo("grace", wrong.id)
        assert other.analyze_photo(media / "eileen.jpg").names == []
        assert other.analyze_photo(media / "grace.jpg").names == ["Grace"]
        files = b"".join(path.read_bytes() for path in mien.settings.data.iterdir())
    for portrait, is_there in ((kept, True), (wrong, False)):
        vector = portrait.embeddings[SFACE.id].tobytes()
        traces = portrait.origin.encode(), portrait.digest, portrait.png[60:92], vector[:32]
        assert [trace in files for trace in traces] == [is_there] * 4
    told = changes(copied.position)
    assert (told.removed_photos, told.forgotten_people) == ([copied.added[1].id], [])

    with pytest.raises(UnknownPhotoError):
        mien.remove_photo("Grace", wrong.id)
    with pytest.raises(GalleryError, match="only photo"):
        mien.remove_photo("Grace", kept.id)


def test_the_commands(knows_grace, media, cli):
    knows_grace.enroll("Grace", media / "eileen.jpg")
    cli("people", "remove-photo", "Grace", knows_grace.person("Grace").portraits[1].id)
    assert cli("people", "find", "RAC", "--json").stdout == '[{"name": "Grace", "photos": 1}]\n'
