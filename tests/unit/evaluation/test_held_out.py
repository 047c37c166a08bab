import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.core.calibration import Calibration
from mien.core.errors import ModelError
from mien.evaluation.admission import check_parts_strangers, parts_strangers
from mien.evaluation.held_out import PairScores, cautious_calibration, clearly_beats
from mien.evaluation.people import People
from mien.evaluation.splits import Split
from mien.models.registry import SFACE
from tests.properties import seeded


def scores(alike, spread=0.1, people=20):
    random = np.random.default_rng(0)
    strangers = np.tanh(random.normal(0, spread, 5000))
    return PairScores(
        random.normal(alike, 0.1, 50 * people), np.arange(50 * people) % people, strangers
    )


@seeded
@given(st.lists(st.integers(1, 20), max_size=40))
def test_nobody_is_in_two_splits(counts):
    counts = [*counts, *[2] * 30]
    owners = np.repeat(range(len(counts)), counts)
    people = People(owners, owners, owners)
    splits = [set(people.of(split).owners) for split in Split]
    assert sorted(owner for split in splits for owner in split) == list(range(len(counts)))
    assert all(len(split) >= 3 and min(counts[each] for each in split) > 1 for split in splits[1:])


def test_accuracy_is_at_equal_errors():
    assert scores(0.2).accuracy == pytest.approx(0.841, abs=0.01)  # one deviation from each mean
    assert scores(0.9).accuracy == 1


def test_only_a_gain_that_most_people_share_counts():
    assert clearly_beats([scores(0.3)], [scores(0.25)])
    assert not clearly_beats([scores(0.3)], [scores(0.3)])
    lucky = scores(0.25)
    lucky.alike[lucky.owners == 0] = 1
    assert not clearly_beats([lucky], [scores(0.25)])


def test_a_calibration_from_few_people_is_never_easier_than_sfaces():
    known = [scores(0.5)] * 2
    narrow = cautious_calibration([scores(0.5, 0.05)] * 2, known)
    assert narrow.threshold(1e-4) >= SFACE.calibration.threshold(1e-4)
    wide = cautious_calibration([scores(0.5), scores(0.5, 0.2)], known)
    assert wide.spread == pytest.approx(2 * SFACE.calibration.spread, rel=0.01)


@pytest.mark.parametrize("similarities", [np.ones(20_000), np.linspace(0.98, 0.99, 20_000)])
def test_an_embedder_to_which_everyone_is_alike_is_refused(similarities):
    with pytest.raises(ModelError, match="nearly the same"):
        check_parts_strangers("it", Calibration.fit(similarities))


@pytest.mark.filterwarnings("error")
def test_a_network_that_collapsed_gets_no_threshold_and_raises_no_warning():
    known = scores(0.5)
    collapsed = PairScores(known.alike, known.owners, np.ones(5000, np.float32))
    assert not parts_strangers(cautious_calibration([collapsed] * 2, [known] * 2))
