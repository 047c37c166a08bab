import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from examples.scenes import portrait
from mien.media.video import VideoFile
from mien.pipeline import MediaError, SettingsError, from_bgr


def test_a_files_answers_depend_on_the_file_alone(knows_grace, media):
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda _: list(knows_grace.analyze(media / "crossing.mp4")), range(3)))
    assert len(runs[0]) == 100
    assert runs[0] == runs[1] == runs[2]


def test_paths_arrays_and_images_mix_and_keep_their_order(knows_grace, media):
    grace = np.asarray(portrait("grace"))
    sources = grace, str(media / "eileen.jpg"), portrait("grace"), from_bgr(grace[..., ::-1])
    named = [result.names for result in knows_grace.analyze(*sources)]
    assert named == [["Grace"], [], ["Grace"], ["Grace"]]


def test_a_bad_source_raises_unless_it_is_handled(mien, media):
    sources, errors = (media / "absent.mp4", media / "grace.jpg"), []
    assert len(list(mien.analyze(*sources, on_error=errors.append))) == len(errors) == 1
    with pytest.raises(MediaError, match="No such file"):
        list(mien.analyze(*sources))


def test_leaving_early_stops_the_threads_and_keeps_a_playable_copy(knows_grace, media, tmp_path):
    before = set(threading.enumerate())
    results = knows_grace.analyze(media / "crossing.mp4", out=tmp_path / "named.mp4")
    for _ in range(10):
        next(results)
    results.close()
    assert set(threading.enumerate()) <= before
    assert len(list(VideoFile(tmp_path / "named.mp4").frames())) == 10


def test_copies_of_like_named_photos_do_not_collide(mien, tmp_path):
    for name in ("a/x.jpg", "a/x.heic", "b/x.jpg"):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        portrait("grace").save(tmp_path / "in" / name)
    list(mien.analyze(tmp_path / "in", out=tmp_path / "out"))
    copies = {str(path.relative_to(tmp_path / "out")) for path in tmp_path.glob("out/*/*")}
    assert copies == {"a/x.named.jpg", "a/x-2.named.jpg", "b/x.named.jpg"}


def test_a_source_is_never_overwritten(mien, media, tmp_path):
    source = shutil.copy(media / "crossing.mp4", tmp_path / "a.mp4")
    (tmp_path / "link.mp4").symlink_to(source)
    for out in (source, tmp_path / "link.mp4"):
        with pytest.raises(SettingsError, match="also a source"):
            list(mien.analyze(source, out=out))
