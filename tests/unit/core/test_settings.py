import numpy as np
import pytest

from mien.core.calibration import Calibration
from mien.core.environment import secret
from mien.core.errors import SettingsError
from mien.core.settings import Settings


@pytest.mark.parametrize(
    "wrong",
    [
        {"device": "gpu"},
        {"min_face": 3},
        {"false_match_rate": 0},
        {"false_match_rate": 1},
        {"false_match_rate": float("nan")},
    ],
)
def test_out_of_range_is_refused(wrong):
    with pytest.raises(SettingsError):
        Settings(**wrong)


def test_an_argument_beats_the_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("MIEN_DATA", str(tmp_path / "a"))
    assert Settings().data == tmp_path / "a"
    assert Settings(data=str(tmp_path / "b")).data == tmp_path / "b"


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("MIEN_DATA", '"/srv/mien"', "quotes"),
        ("MIEN_DATA", "/srv/mien  # the gallery", "comment"),
        ("MIEN_FALSE_MATCH_RATE", "0,005", "a point"),
        ("MIEN_MIN_FACE", "40px", "no unit"),
    ],
)
def test_a_mistyped_variable_is_refused_with_its_cause(monkeypatch, name, value, cause):
    monkeypatch.setenv(name, value)
    with pytest.raises(SettingsError, match=f"{name}.*{cause}"):
        Settings()


def test_a_secret_and_a_real_folder_may_look_mistyped(monkeypatch, tmp_path):
    (folder := tmp_path / "disk # 2").mkdir()
    monkeypatch.setenv("MIEN_DATA", str(folder))
    monkeypatch.setenv("MIEN_TOKEN", '"quoted"')
    assert (Settings().data, secret("MIEN_TOKEN")) == (folder, '"quoted"')


def test_a_calibration_predicts_rates_on_pairs_that_it_has_not_seen():
    fitted, unseen = np.tanh(np.random.default_rng(0).normal(0.05, 0.1, (2, 2_000_000)))
    threshold = Calibration.fit(fitted).threshold(1e-4)
    assert (unseen > threshold).mean() == pytest.approx(1e-4, rel=0.25)
