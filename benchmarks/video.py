"""Speed on video beside both peers, and agreement with the recipe at the same settings."""

from collections import Counter
from functools import partial

import numpy as np

from benchmarks.common import (
    command,
    data_folder,
    is_wanted,
    loop_clip,
    race,
    report,
    sitcom_gallery,
)
from benchmarks.peers import Peer
from mien.core.geometry import extents, iou
from mien.media.sources import photos_by_person

# Each clip's least speed-up over the tuned peer, and over the recipe.
TARGETS = {
    "videos/sitcom_720p.mp4": (2, 15),
    "videos/crowd_1080p.mp4": (2, 15),
    "videos/stage_360p.mp4": (2, None),
    "videos/room_432p.mp4": (2, None),
    "videos/expressions_360p.mp4": (None, None),
    "videos/no_face_540p.mp4": (None, None),
    "tracking/FaceOcc1.mp4": (None, None),
}
SAME_FACE_IOU = 0.4


def agreement(results, recipe) -> Counter:
    counts = Counter()
    for result, theirs in zip(results, recipe, strict=True):
        boxes = np.array([face.box for face in result.faces]).reshape(-1, 4)
        counts["names"] += len(result.names)
        for found in theirs:
            fits = iou(found.box[None], boxes)[0]
            ours = result.faces[fits.argmax()] if fits.max(initial=0) >= SAME_FACE_IOU else None
            if found.score >= 0.8 and extents(found.box).max() >= 40:
                counts["faces"] += 1
                counts["found"] += ours is not None
            if found.similarity > 0.4:
                counts["matched"] += 1
                counts["named"] += ours is not None and ours.person == found.person
                counts["differ"] += ours is not None and ours.person not in (None, found.person)
    return counts


def measure(mien, peer, clip, looped, targets) -> None:
    frames = loop_clip(clip, 1000, looped)
    results = list(mien.analyze(clip))  # which also warms it up
    counts = agreement(results, peer.recipe(clip))
    times = race(
        3,
        mien=lambda: list(mien.analyze(looped)),
        command=partial(command, "analyze", looped, "--data", mien.settings.data, "--jsonl", "-"),
        tuned=partial(peer.tuned, looped),
        recipe=partial(peer.recipe, clip),  # it keeps no state, so a loop would tell nothing more
    )
    rates = {name: frames / time for name, time in times.items()}
    rates["recipe"] = len(results) / times["recipe"]
    for name, rate in rates.items():
        report(f"{clip.stem}: {name}, frames a second", round(rate, 1))
    for name, least in zip(("tuned", "recipe"), targets, strict=True):
        report(f"{clip.stem}: times {name}", round(rates["mien"] / rates[name], 2), least=least)
    if counts["faces"]:
        label = f"{clip.stem}: found, of the recipe's {counts['faces']} faces"
        report(label, counts["found"] / counts["faces"], least=0.97)
    if clip.stem.startswith("sitcom"):
        label = f"{clip.stem}: named, of the recipe's {counts['matched']} matches"
        report(label, counts["named"] / counts["matched"], least=0.93)
        report(f"{clip.stem}: named otherwise than by the recipe", counts["differ"], most=0)
    else:
        report(f"{clip.stem}: names given to strangers", counts["names"], most=0)


def main() -> None:
    data, peer = data_folder(), Peer()
    peer.enroll(photos_by_person(data / "videos/sitcom_people"))
    with sitcom_gallery(data) as (mien, scratch):
        for name, targets in TARGETS.items():
            if is_wanted(name):
                measure(mien, peer, data / name, scratch / "looped.mp4", targets)


if __name__ == "__main__":
    main()
