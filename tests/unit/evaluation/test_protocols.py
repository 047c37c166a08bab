import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.core.errors import DatasetError
from mien.core.results import Face, Pose, Result
from mien.evaluation.fddb import Ellipse, hits, read_fddb
from mien.evaluation.open_set import halves, search_rates, split_for_search
from mien.evaluation.pairs import fold_accuracies, read_cfp, read_lfw
from mien.evaluation.tracking import figures_of, read_labels, tally
from tests.properties import seeded


def test_a_fold_is_scored_at_the_other_folds_threshold():
    scores = np.array([0.9, 0.7, 0.3, 0.1])
    same, folds = np.array([True, False, True, False]), np.array([0, 0, 1, 1])
    assert fold_accuracies(scores, same, folds).tolist() == [0.5, 0.5]
    assert fold_accuracies(np.array([0.9, 0.1, 0.8, 0.2]), same, folds).tolist() == [1, 1]


@seeded
@given(
    st.sampled_from(["\t", ",", "; ", "  "]), st.sampled_from(["\n", "\r\n", "\n\n"]), st.booleans()
)
def test_pairs_are_read_however_they_were_saved(tmp_path_factory, separator, newline, marked):
    root = tmp_path_factory.mktemp("lfw")
    rows = [
        ["2", "1"],
        ["É", "1", "2"],
        ["É", "1", "B", "3"],
        ["B", "1", "3"],
        ["B", "1", "É", "2"],
    ]
    text = "\ufeff" * marked + newline.join(separator.join(row) for row in rows)
    (root / "pairs.txt").write_bytes(text.encode())
    pairs = read_lfw(root)["lfw"]
    assert [(pair.same, pair.fold) for pair in pairs] == [(1, 0), (0, 0), (1, 1), (0, 1)]
    assert pairs[1][:2] == (root / "É/É_0001.jpg", root / "B/B_0003.jpg")


def test_a_name_between_tabs_may_hold_spaces_but_no_nul(tmp_path):
    (file := tmp_path / "pairs.txt").write_text("1\t1\nAda King\t1\t2\nAda King\t1\tB\t3\n")
    assert read_lfw(tmp_path)["lfw"][0].first == tmp_path / "Ada King/Ada King_0001.jpg"
    file.write_text(file.read_text().replace("B", "B\0"))
    with pytest.raises(DatasetError, match=r"line 3: .*B\\x00"):
        read_lfw(tmp_path)


def test_a_slip_in_a_table_names_its_line(tmp_path):
    (tmp_path / "boxes.txt").write_text("1,2,3,4\n1,2,three,4\n")
    with pytest.raises(DatasetError, match=r"boxes.txt, line 2: expected 'X Y"):
        read_labels(tmp_path / "boxes.txt")


@pytest.mark.parametrize(
    "slip",
    [
        "2;1;10,5;20;30;40;1",
        "2;1;1 359;20;30;40;1",
        '2;1;"1,359.5";20;30;40;1',
        "2;1;;20;30;40;1",
        "2;1;NaN;20;30;40;1",
        "2;1;10;20;30;40;1;1",
        "0;1;10;20;30;40;1",
    ],
)
def test_a_box_that_could_be_misread_is_refused_and_quoted(tmp_path, slip):
    (tmp_path / "boxes.txt").write_text(f"1;1;10;20;30;40;1\n{slip}\n")
    with pytest.raises(DatasetError, match=f"line 2: expected .*; found '{slip}'"):
        read_labels(tmp_path / "boxes.txt")


def test_a_bad_ellipse_is_named_by_its_own_line(tmp_path):
    (tmp_path / "FDDB-folds").mkdir()
    (tmp_path / "FDDB-folds/1-ellipseList.txt").write_text("a\n2\n9,5 8 1 5 5 1\n9 8 1 5 5 1\n")
    with pytest.raises(DatasetError, match=r"line 3: .*found '9,5 8"):
        read_fddb(tmp_path)


def test_pairs_from_a_spreadsheet_are_read_and_an_empty_file_is_refused(tmp_path):
    (fold := tmp_path / "Protocol/Split/FF/01").mkdir(parents=True)
    for view in "FP":
        (tmp_path / f"Protocol/Pair_list_{view}.txt").write_text("1 a.jpg\n2 b.jpg\n")
    (fold / "same.txt").write_text("1.0,2.0,,\n,,,\n")
    (fold / "diff.txt").write_text("2e0,1e0\n")
    assert [pair.first.name for pair in read_cfp(tmp_path)["ff"]] == ["a.jpg", "b.jpg"]
    (fold / "diff.txt").write_text("\n")
    with pytest.raises(DatasetError, match=r"diff\.txt is empty"):
        read_cfp(tmp_path)


def test_an_ellipse_is_hit_once():
    circle = Ellipse(20, 20, 0, 50, 50)
    boxes = np.array([[30.0, 30, 70, 70], [32, 32, 72, 72], [0, 0, 20, 20]])
    assert hits(boxes, [circle], 100, 100).tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("0,0,9,9\n" * 5, [2 * 3 / (5 + 4), 1, 4 / 5]),  # the bystander is not labelled
        (
            "".join(f"{n},7,0,0,9,9,{int(n < 5)}\n" for n in range(5, 0, -1)),
            [2 * 3 / (4 + 8), 0, 3 / 4],
        ),
    ],
)
def test_tracking_scores(tmp_path, labels, expected):
    def seen(frame, track):
        faces = [((0, 0, 9, 9), track)] * bool(track) + [((50, 0, 59, 9), 9)]
        return Result("", frame, 0, [Face(box, 1, (), 1, Pose(0, 0, 0), n) for box, n in faces])

    (tmp_path / "a.txt").write_text(labels)
    results = map(seen, range(5), (1, 1, 0, 1, 2))
    figures = figures_of({"a": tally(results, read_labels(tmp_path / "a.txt"))})
    assert [figures[f"a_{name}"] for name in ("idf1", "switches", "found")] == pytest.approx(
        expected
    )


def test_nothing_is_both_fitted_and_reported_or_both_enrolled_and_sought():
    people = {f"p{n}": [f"{n}-{k}" for k in range(1 + n % 3)] for n in range(40)}
    fitted, reported = halves(people)
    assert not fitted.keys() & reported.keys()
    references, probes = split_for_search(reported, 8)
    photos = [photo for (photo,) in references.values()] + [photo for _, photo in probes]
    assert sorted(photos) == sorted(photo for each in reported.values() for photo in each)


def test_search_rates():
    rates = search_rates(["a", "a", "b", "b", None, None], ["a", "a", "a", None, "b", None])
    assert rates["strangers_named"] == rates["enrolled_named_right"] == 0.5
    assert rates["enrolled_named_wrong"] == 0.25
