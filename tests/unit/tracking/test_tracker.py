import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from examples.scenes import portrait
from mien.core.faces import NO_FACES, Faces, Sighting
from mien.media.photos import read_photo
from mien.tracking.appearance import fnet_looks
from mien.tracking.kalman import ACCELERATION_NOISE, INITIAL_SPEED, POSITION_NOISE, Motion
from mien.tracking.lookalikes import LookalikeTracker
from mien.tracking.tracker import FaceTracker
from tests.properties import seeded


@pytest.fixture(scope="module")
def track(detector):
    """Tracks frames, each a list of (who, x), and gives the tracked frames."""
    crops = {
        who: detector.detect(read_photo(portrait(who))).crops[0] for who in ("grace", "eileen")
    }

    def faces(seen, quality):
        if not seen:
            return NO_FACES
        count = len(seen)
        return Faces(
            boxes=np.array([[x, 100, x + 60, 180] for _, x in seen], float),
            scores=np.ones(count),
            landmarks=np.zeros((count, 5, 2)),
            crops=np.array([crops[who] for who, _ in seen]),
            poses=np.zeros((count, 3)),
            merits=np.tile([quality, 1, 1, 1], (count, 1)),
        )

    def run(frames, numbers=None, cuts=(), quality=lambda frame: 1, tracker=None):
        tracker = tracker or FaceTracker()
        return [
            tracker.update(Sighting(n, n / 25, faces(seen, quality(n)), n in cuts))
            for n, seen in zip(numbers or range(len(frames)), frames, strict=True)
        ]

    return run


@seeded
@given(st.lists(st.tuples(st.floats(0, 0.5), st.floats(-5, 5)), min_size=1, max_size=20))
def test_the_filter_is_the_textbook_one(steps):
    motion, now = Motion(0j, 1, 0), 0
    state, covariance = np.zeros(2), np.diag([POSITION_NOISE**2, INITIAL_SPEED**2])
    for dt, measured in steps:
        now += dt
        motion.predict(now)
        motion.correct(complex(measured, -measured), 1)
        step = np.array([[1, dt], [0, 1]])
        noise = ACCELERATION_NOISE**2 * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
        state, covariance = step @ state, step @ covariance @ step.T + noise
        gain = covariance[0] / (covariance[0, 0] + POSITION_NOISE**2)
        state = state + gain * (measured - state[0])
        covariance = covariance - np.outer(gain, covariance[0])
        assert motion.centre == pytest.approx(complex(state[0], -state[0]), abs=1e-6)


@seeded
@given(st.floats(1, 12), st.sets(st.integers(3, 58), max_size=20), st.booleans())
def test_two_who_meet_keep_their_tracks_through_dropped_frames(track, speed, dropped, turn_back):
    """If they turn back where they meet, motion alone would swap them."""
    numbers = [n for n in range(60) if n not in dropped or n % 3 == 0]
    offsets = [speed * (abs(n - 30) if turn_back else 30 - n) for n in numbers]
    frames = track([[("grace", 400 - away), ("eileen", 400 + away)] for away in offsets], numbers)
    assert {tuple(frame.tracks) for frame in frames} == {(1, 2)}
    assert any(frame.doubted for frame in frames)


def test_a_short_absence_keeps_the_track_and_asks_for_a_check(track):
    frames = track([[("grace", 5 * n)] if not 20 <= n < 40 else [] for n in range(50)])
    assert (frames[40].tracks, frames[40].doubted, frames[40].sampled) == ([1], [0], [0])


def test_a_long_absence_ends_it(track):
    frames = track([[("grace", 0)]] * 5 + [[]] * 50 + [[("grace", 0)]])
    assert [number for frame in frames for number in frame.ended] == [1]
    assert frames[-1].tracks == [2]


def test_another_face_in_the_same_place_is_doubted(track):
    frames = track([[("grace", 0)]] * 20 + [[("eileen", 0)]])
    assert frames[-1].doubted == frames[-1].sampled == [0]


def test_a_cut_ends_a_track_unless_the_face_is_plainly_the_same(track):
    before = [[("grace", 0)]] * 20
    other, same = (track([*before, [(who, 0)]], cuts=[20])[-1] for who in ("eileen", "grace"))
    assert (other.tracks, other.ended) == ([2], [1])
    assert (same.tracks, same.doubted) == ([1], [0])


def test_few_crops_are_chosen_and_no_poor_ones(track):
    frames = track([[("grace", 0)]] * 250, quality=lambda frame: 0.1 if frame < 25 else 0.9)
    chosen = [frame.frame for frame in frames if frame.sampled]
    assert chosen[0] == 25
    assert 4 <= len(chosen) <= 7


def test_the_fnet_tracker_goes_by_looks_alone_and_doubts_a_leap(track, runtime):
    apart, swapped = [("grace", 0), ("eileen", 300)], [("eileen", 0), ("grace", 300)]
    frames = track(
        [apart, apart, swapped, [], apart], tracker=LookalikeTracker(fnet_looks(runtime))
    )
    assert [each.tracks for each in frames] == [[1, 2], [1, 2], [2, 1], [], [3, 4]]
    assert [each.doubted for each in frames[:3]] == [[], [], [0, 1]]
    assert frames[3].ended == [2, 1]
