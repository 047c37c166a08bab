from filelock import FileLock

from mien.shelf.runs import LOCK, discard_outdated_runs, mark_gallery_run, runs_in


def test_only_idle_runs_from_before_this_gallerys_last_erasure_are_discarded(tmp_path):
    marks = {
        "outdated": ("ours", 9),
        "jobs-ours/1/outdated": ("ours", 0),
        "busy": ("ours", 9),
        "current": ("ours", 10),
        "foreign": ("theirs", 9),
    }
    runs = runs_in(tmp_path)
    for name, mark in marks.items():
        (runs / name).mkdir(parents=True)
        mark_gallery_run(runs / name, *mark)
    with FileLock(runs / "busy" / LOCK):
        discard_outdated_runs(tmp_path, "ours", 10)
    assert [name for name in marks if (runs / name).exists()] == ["busy", "current", "foreign"]
