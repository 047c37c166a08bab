"""Real footage and data sets. These are skipped without the evaluation data."""

import json

import pytest

from mien.media.sources import photos_by_person

# Who stands left and right in each shot, by its first frame (model-labelled).
SITCOM_SHOTS = {
    0: ("Rachel", "Joey"),
    104: ("Monica", "Chandler"),
    270: ("Phoebe", "Ross"),
    401: ("Rachel", "Joey"),
    452: ("Phoebe", "Ross"),
    553: ("Monica", "Chandler"),
}
# Those seen at the very edge of a shot.
AT_THE_EDGE = {270: "Joey", 452: "Chandler", 553: "Phoebe"}


@pytest.fixture
def knows_the_cast(mien, dataset):
    mien.enroll_folder(dataset / "videos/sitcom_people")
    return mien


def test_the_sitcom(knows_the_cast, dataset):
    results = list(knows_the_cast.analyze(dataset / "videos/sitcom_720p.mp4"))
    assert len(results) == 632
    named, tracks = 0, {}
    for result in results:
        shot = max(start for start in SITCOM_SHOTS if start <= result.frame)
        for face in filter(lambda face: face.person, result.faces):
            middle = (face.box[0] + face.box[2]) / 2
            at_edge = not 130 < middle < 1100
            assert face.person == (
                AT_THE_EDGE[shot] if at_edge else SITCOM_SHOTS[shot][middle > 660]
            )
            assert tracks.setdefault(face.track, face.person) == face.person
            named += not at_edge
    # Some profiles sit at the threshold, and fall to either side of it on different machines.
    assert named > 0.85 * 2 * len(results)


@pytest.mark.parametrize(
    ("clip", "frames", "least_faces"),
    [
        ("crowd_1080p.mp4", 105, 550),
        ("stage_360p.mp4", 275, 530),
        ("expressions_360p.mp4", 472, 400),
        ("rotated_90.mp4", 72, 70),
        ("no_face_540p.mp4", 95, 0),
    ],
)
def test_strangers_stay_unnamed(knows_the_cast, dataset, clip, frames, least_faces):
    results = list(knows_the_cast.analyze(dataset / "videos" / clip))
    assert len(results) == frames
    assert sum(len(result.faces) for result in results) >= least_faces
    assert not any(result.names for result in results)


def test_a_header_with_no_length(mien, dataset):
    assert list(mien.analyze(dataset / "videos/no_frame_count.mkv"))[-1].frame > 0


def test_other_photos_of_one_person(mien, dataset):
    mien.enroll("Obama", dataset / "photos/obama.jpg")
    for name, expected in (
        ("obama2", ["Obama"]),
        ("obama3", ["Obama"]),
        ("biden", []),
        ("many_people", []),
    ):
        assert mien.analyze_photo(dataset / f"photos/{name}.jpg").names == expected


def evaluate(cli, *arguments):
    return json.loads(cli("eval", *arguments, "--json").stdout)


def test_eval_fddb_and_tracking(cli, dataset, tmp_path):
    assert evaluate(cli, "fddb", dataset / "fddb")["recall_at_default_score"] > 0.9
    assert evaluate(cli, "tracking", dataset / "tracking")["FaceOcc1_found"] > 0.85
    plots = {path.name for path in tmp_path.glob("reports/*.png")}
    assert plots == {"fddb-roc.png", "tracking-success.png"}


def test_eval_lfw_on_a_part(cli, dataset, tmp_path):
    lines = (dataset / "lfw/pairs.txt").read_text().splitlines()[1:]
    (tmp_path / "pairs.txt").write_text("\n".join(["10 5", *lines[::60]]))
    (tmp_path / "images").symlink_to(dataset / "lfw/images")
    assert evaluate(cli, "lfw", tmp_path)["lfw_accuracy"] >= 0.97


def test_eval_cfp_on_a_part(cli, dataset, tmp_path):
    (tmp_path / "Data").symlink_to(dataset / "cfp/Data")
    for path in dataset.glob("cfp/Protocol/**/*.txt"):
        (part := tmp_path / path.relative_to(dataset / "cfp")).parent.mkdir(
            parents=True, exist_ok=True
        )
        part.write_text(
            "\n".join(path.read_text().splitlines()[:: 100 if "Split" in path.parts else 1])
        )
    figures = evaluate(cli, "cfp", tmp_path)
    assert figures["ff_accuracy"] > 0.93
    assert figures["fp_accuracy"] > 0.85


def test_eval_calibrate_and_strangers_on_a_part(cli, dataset, tmp_path):
    people = photos_by_person(dataset / "lfw/images")
    (tmp_path / "people").mkdir()
    for name in list(people)[:220]:
        (tmp_path / "people" / name).symlink_to(dataset / "lfw/images" / name)
    assert evaluate(cli, "calibrate", "people")["spread"] == pytest.approx(0.11, abs=0.04)
    figures = evaluate(cli, "strangers", "people", "--enrolled", "30")
    assert figures["strangers_named"] < 0.04
    assert figures["enrolled_named_right"] > 0.9
