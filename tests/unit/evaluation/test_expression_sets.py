from collections import Counter

import pytest

from mien.core.errors import DatasetError
from mien.core.expressions import LABELS
from mien.evaluation.expression_sets import read_examples, read_split
from mien.evaluation.splits import Split

USAGES = "Training", "PublicTest", "PrivateTest"
ROWS = [(str(label), " ".join([str(label)] * 2304), usage) for usage in USAGES for label in (0, 6)]


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8", newline="")
    return root


def table(rows, heading="emotion,pixels,Usage"):
    return "".join(f"{line}\n" for line in [heading, *map(",".join, rows)])


def labels(examples):
    return Counter(LABELS[each.label] for each in examples)


@pytest.mark.parametrize(
    "saved",
    [
        str,
        str.upper,
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace(",", ";"),
        lambda text: text.replace("\n6,", "\n  \n6.0,"),
        lambda text: "\n" + text.replace("\n6,", "\n6e+00,").replace(",", "\t"),
        lambda text: text.replace("Usage", "Usage,notes").replace("Training", 'Training,"a; b"'),
        lambda text: text.replace("\n0,", "\nAnger,").replace(",", ", "),
    ],
)
def test_fer2013_however_it_was_saved(tmp_path, saved):
    examples = read_examples(write(tmp_path, {"FER2013.CSV": saved(table(ROWS))}))
    assert [(each.label, each.split, each.photo[47, 47]) for each in examples] == [
        (label, split, label) for split in Split for label in (0, 6)
    ]


@pytest.mark.parametrize(
    "bad",
    [
        ("7", *ROWS[0][1:]),
        ("-1", *ROWS[0][1:]),
        ("0", "1 2 3", "Training"),
        ("0", "300 " * 2304, "Training"),
        (*ROWS[0][:2], "Soon"),
        ROWS[0][:2],
    ],
)
def test_a_bad_row_is_named(tmp_path, bad):
    with pytest.raises(DatasetError, match="line 8"):
        read_examples(write(tmp_path, {"fer2013.csv": table([*ROWS, bad])}))


def test_a_title_above_the_headings_is_named(tmp_path):
    with pytest.raises(DatasetError, match="first line must have the heading emotion"):
        read_examples(write(tmp_path, {"fer2013.csv": "My faces\n" + table(ROWS)}))


def test_a_split_that_mien_had_to_make_is_mentioned(tmp_path, caplog):
    caplog.set_level("INFO", "mien")
    read_examples(write(tmp_path, {"fer2013.csv": table(ROWS)}))
    assert not caplog.text
    read_examples(write(tmp_path, {"fer2013.csv": table(ROWS * 5, "emotion,pixels,Set")}))
    assert "has no validation or test split" in caplog.text


def test_fer_plus_votes_must_be_in_the_same_order(tmp_path):
    heading = (
        "Usage,Image name,neutral,happiness,surprise,sadness,anger,disgust,fear,contempt,unknown,NF"
    )
    votes = [(usage, "", *"7654321000") for *_, usage in ROWS]
    write(tmp_path, {"fer2013.csv": table(ROWS), "fer2013new.csv": table(votes, heading)})
    assert read_examples(tmp_path)[0].votes == (3, 2, 1, 6, 4, 5, 7)
    with pytest.raises(DatasetError, match=r"fer2013new\.csv, line 2"):
        read_examples(write(tmp_path, {"fer2013new.csv": table(votes[::-1], heading)}))


def test_class_folders_without_splits_are_split_the_same_way_each_time(tmp_path):
    folders = "Happiness", "4_sad", "contempt"
    write(tmp_path, {f"{folder}/{n}.PNG": "" for folder in folders for n in range(100)})
    examples = read_examples(tmp_path)
    assert labels(examples) == {"happy": 100, "sad": 100}
    assert 140 < sum(each.split == Split.TRAINING for each in examples) < 180
    assert examples == read_examples(tmp_path)


@pytest.mark.parametrize(("folder", "words"), [("3", "named one of"), ("sad", "too few")])
def test_folders_that_cannot_be_trained_on(tmp_path, folder, words):
    with pytest.raises(DatasetError, match=words):
        read_examples(write(tmp_path, {"happy/a.jpg": "", f"{folder}/a.jpg": ""}))


def test_raf_db(tmp_path):
    names = {f"{split}_{n:05}": 1 + n % 7 for split in ("train", "test") for n in range(70)}
    listing = "".join(f"{name}.jpg {number}\n" for name, number in names.items())
    photos = {f"Image/aligned/{name}_aligned.jpg": "" for name in names}
    examples = read_examples(
        write(tmp_path, photos | {"EmoLabel/list_patition_label.txt": listing})
    )
    assert [LABELS[each.label] for each in examples[:3]] == ["surprise", "fear", "disgust"]
    assert [each.split == Split.TEST for each in examples] == [False] * 70 + [True] * 70


def test_ck_plus_keeps_each_subject_in_one_split(tmp_path):
    for subject in (f"S{number:03}" for number in range(40)):
        for sequence, emotion in (("001", 1), ("002", 2)):
            place = f"{subject}/{sequence}"
            write(tmp_path, {f"cohn-kanade-images/{place}/{frame}.png": "" for frame in range(9)})
            write(tmp_path, {f"Emotion/{place}/8_emotion.txt": f"   {emotion:.7e}\n"})
    examples = read_examples(tmp_path)
    assert labels(examples) == {"angry": 120, "neutral": 80}
    assert len({(each.subject, each.split) for each in examples}) == 40


def test_jaffe_keeps_each_of_its_ten_subjects_in_one_split(tmp_path):
    subjects = "KA", "KL", "KM", "KR", "MK", "NA", "NM", "TM", "UY", "YM"
    write(
        tmp_path, {f"{who}.{code}1.39.tiff": "" for who in subjects for code in ("AN", "NE", "SU")}
    )
    examples = read_examples(tmp_path)
    assert labels(examples) == {"angry": 10, "neutral": 10, "surprise": 10}
    assert len({(each.subject, each.split) for each in examples}) == 10


def test_ck_plus_sorted_into_class_folders_still_keeps_its_subjects_apart(tmp_path):
    names = [f"S{who:03}_001_{frame:08}.png" for who in range(30) for frame in range(3)]
    write(tmp_path, {f"{label}/{name}": "" for label in ("anger", "fear") for name in names})
    assert len({(each.photo.name[:4], each.split) for each in read_examples(tmp_path)}) == 30


def test_a_test_split_alone_can_be_scored_and_not_trained_on(tmp_path):
    write(tmp_path, {f"test/{label}/{n}.png": "" for label in ("sad", "fear") for n in range(5)})
    assert len(read_split(tmp_path, Split.TEST)) == 10
    with pytest.raises(DatasetError, match="too few"):
        read_examples(tmp_path)
