import pytest
from PIL import ImageFilter, ImageOps

from examples.scenes import portrait, scene
from mien.pipeline import MediaError, Person, UnknownPersonError, UnusablePhotoError

GRACE, EILEEN = portrait("grace"), portrait("eileen")
PAIR = scene(("grace", 170, 180, 160), ("eileen", 470, 180, 160))


def test_several_photos_and_the_same_one_again(mien):
    enrolment = mien.enroll("Grace", GRACE, ImageOps.mirror(GRACE), GRACE)
    assert (enrolment.added, enrolment.warnings) == (2, ())
    assert mien.enroll("grace", GRACE).added == 0
    assert mien.people() == [Person("Grace", 2)]


@pytest.mark.parametrize(
    ("photo", "reason"),
    [
        (scene(), "no face"),
        (GRACE.filter(ImageFilter.GaussianBlur(7)), "too blurred"),
        (scene(("grace", 300, 200, 38)), "too small"),
        (PAIR, r"2 faces.*--face N.* 1 at \(1\d\d, .* 2 at \(4\d\d, "),
        (scene(*(("eileen", x, 180, 150) for x in (110, 320, 530))), "3 faces"),
    ],
    ids=["none", "blurred", "small", "two", "a row"],
)
def test_one_unusable_photo_refuses_them_all_with_the_reason(mien, photo, reason):
    with pytest.raises(UnusablePhotoError, match=reason):
        mien.enroll("Grace", GRACE, photo)
    assert mien.people() == []


def test_the_dominant_face_is_taken(mien):
    mien.enroll("Eileen", scene(("grace", 100, 100, 80), ("eileen", 400, 180, 200)))
    assert mien.analyze_photo(PAIR).faces[1].person == "Eileen"


def test_a_face_can_be_picked_from_a_group(mien):
    mien.enroll("Grace", PAIR, face=1)
    assert (mien.analyze_photo(GRACE).names, mien.analyze_photo(EILEEN).names) == (["Grace"], [])
    for wrong in (0, 3, -1):
        with pytest.raises(UnusablePhotoError, match=f"no face {wrong}"):
            mien.enroll("Nobody", PAIR, face=wrong)


def test_a_face_that_matches_someone_else_is_warned_of(knows_grace):
    (warning,) = knows_grace.enroll("Admiral", ImageOps.mirror(GRACE)).warnings
    assert "also matches Grace" in warning


def test_a_photo_of_someone_else_is_warned_of(knows_grace):
    (warning,) = knows_grace.enroll("Grace", EILEEN).warnings
    assert "looks like no other photo of Grace" in warning


def test_in_a_folder_one_bad_person_does_not_stop_the_rest(mien, tmp_path):
    (tmp_path / "people").mkdir()
    (tmp_path / "people/Broken.jpg").touch()
    GRACE.save(tmp_path / "people/Grace.heic")
    with pytest.raises(MediaError, match=r"Broken was not enrolled.*empty"):
        mien.enroll_folder(tmp_path / "people")
    assert mien.people() == [Person("Grace", 1)]


def test_one_to_one(knows_grace):
    assert knows_grace.verify(GRACE, scene(("grace", 300, 200, 120))).same
    assert not knows_grace.verify(GRACE, EILEEN).same
    assert knows_grace.verify_person("grace", GRACE).same
    assert not knows_grace.verify_person("Grace", EILEEN).same
    with pytest.raises(UnknownPersonError):
        knows_grace.verify_person("Eileen", EILEEN)


def test_two_blurs_are_not_compared(mien):
    with pytest.raises(UnusablePhotoError, match="too blurred"):
        mien.verify(
            GRACE.filter(ImageFilter.GaussianBlur(7)), EILEEN.filter(ImageFilter.GaussianBlur(4))
        )
