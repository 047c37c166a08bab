"""A name belongs to a track only while the evidence holds."""

import cv2
import numpy as np
import pytest

from examples.scenes import crossing, scene
from mien.pipeline import Mien, Status, Summary

GRACE, EILEEN = scene(("grace", 320, 180, 90)), scene(("eileen", 320, 180, 90))
both_ways = pytest.mark.parametrize("live", [False, True], ids=["file", "live"])


@pytest.fixture(params=["motion", "motion-fnet", "fnet"])
def either_tracker(request, knows_grace):
    given = {"data": knows_grace.settings.data, "runtime": knows_grace.runtime}
    with Mien(**given, tracker=request.param) as mien:
        yield mien


def names(mien, frames, live=False):
    return [result.names for result in mien.analyze_frames(frames, 25, live=live)]


@both_ways
def test_a_crossing_swaps_no_names(knows_grace, live):
    results = list(knows_grace.analyze_frames(crossing(), 25, live=live))
    for result, part in zip(results, np.linspace(0, 1, 100), strict=True):
        for face in result.faces:
            if face.person:
                middle = (face.box[0] + face.box[2]) / 2
                assert abs(middle - (100 + 440 * part)) < 35 < abs(middle - (540 - 440 * part))
    first, last = results[0].faces, results[-1].faces
    assert [face.status for face in first] == [Status.KNOWN, Status.STRANGER]
    assert [(face.track, face.person) for face in last[::-1]] == [(1, "Grace"), (2, None)]
    # She is hidden for ten frames, and her name may then wait half a second for a whole crop.
    assert sum(bool(result.names) for result in results) >= 100 - 10 - 13 - 2 * live


@both_ways
@pytest.mark.parametrize("length", [1, 3, 11, 30])
@pytest.mark.parametrize("shot", [0, 1], ids=["same backdrop", "cut"])
def test_a_stranger_in_the_same_place_never_inherits_the_name(either_tracker, live, length, shot):
    stranger = scene(("eileen", 320, 180, 90), shot=shot)
    named = names(either_tracker, [GRACE] * 22 + [stranger] * length + [GRACE] * 22, live)
    assert named[:22] == [["Grace"]] * 22
    assert not any(named[22:-22])
    assert named[-15:] == [["Grace"]] * 15


def test_a_track_number_stays_with_its_person(knows_grace):
    results = list(knows_grace.analyze_frames([GRACE] * 20 + [EILEEN] * 20 + [GRACE] * 20, 25))
    assert [result.faces[0].track for result in results] == [1] * 20 + [2] * 20 + [1] * 20


def test_in_a_file_a_face_that_returns_soon_has_its_number_again(mien):
    away = [scene()] * 4
    frames = [GRACE, *away, EILEEN, *away, GRACE, *away * 6, GRACE]
    tracks = [face.track for result in mien.analyze_frames(frames, 2) for face in result.faces]
    assert tracks == [1, 2, 1, 3]


def test_two_faces_never_share_a_number(knows_grace):
    twins = scene(("grace", 150, 180, 90), ("grace", 490, 180, 90))
    *_, last = knows_grace.analyze_frames([GRACE, *[scene()] * 4, twins], 2)
    assert sorted(face.track for face in last.faces) == [1, 2]


@both_ways
def test_nor_after_a_gap(knows_grace, live):
    named = names(knows_grace, [GRACE] * 20 + [scene()] * 10 + [EILEEN] * 20, live)
    assert named == [["Grace"]] * 20 + [[]] * 30


@pytest.mark.parametrize("before", [52, 63, 70, 85])
@pytest.mark.parametrize("after", [5, 80])
def test_nor_after_a_slow_dissolve(knows_grace, before, after):
    blend = [cv2.addWeighted(GRACE, 1 - part, EILEEN, part, 0) for part in np.linspace(0, 1, 30)]
    named = names(knows_grace, [GRACE] * before + blend + [EILEEN] * after)
    assert all(named[:12])
    assert not any(named[before + 30 :])


def test_in_a_file_the_first_frames_gain_the_name_of_later_ones(knows_grace):
    focusing = [cv2.GaussianBlur(GRACE, (0, 0), blur) for blur in np.linspace(3.5, 0.1, 50)]
    later, at_once = (list(knows_grace.analyze_frames(focusing, 25, live=live)) for live in (0, 1))
    assert next(result for result in at_once if result.faces).names == []
    assert all(result.names == ["Grace"] for result in later if result.faces)


def test_a_face_too_poor_to_judge_stays_undecided(knows_grace):
    blurred = cv2.GaussianBlur(GRACE, (0, 0), 3.5)
    results = [knows_grace.analyze_photo(blurred), *knows_grace.analyze_frames([blurred] * 9, 25)]
    assert {face.status for result in results for face in result.faces} == {Status.UNDECIDED}


def test_someone_forgotten_while_in_view_loses_the_name(knows_grace):
    results = knows_grace.analyze_frames([GRACE] * 60, 25, live=True)
    assert [next(results).names for _ in range(20)][-1] == ["Grace"]
    knows_grace.forget("Grace")
    assert not any(result.names for result in list(results)[13:])


def test_a_reused_buffer_is_not_mistaken_for_earlier_frames(knows_grace):
    def reusing():
        buffer = np.empty_like(GRACE)
        for image in [GRACE] * 9 + [EILEEN] * 9:
            buffer[:] = image
            yield buffer

    assert names(knows_grace, reusing()) == [["Grace"]] * 9 + [[]] * 9


def test_the_summary_bridges_only_short_absences(knows_grace):
    summary, empty = Summary(), scene()
    frames = [GRACE] * 11 + [empty] * 9 + [GRACE] * 6 + [empty] * 49 + [GRACE] * 26
    for result in knows_grace.analyze_frames(frames, 25):
        summary.add(result)
    (grace,) = summary.appearances
    assert (grace.person, grace.frames, list(grace.spans)) == ("Grace", 43, [(0, 1), (3, 4)])
