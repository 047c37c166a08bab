"""The stack beside the embedded engine, on one gallery: the same answers, and in what time."""

from functools import partial

from benchmarks.common import (
    command,
    data_folder,
    is_wanted,
    loop_clip,
    race,
    report,
    save_twelve_megapixels,
    sitcom_gallery,
    small_photos,
)
from benchmarks.video import TARGETS
from tests.servers import Stack


def compare(label, work, mien, client, rounds=3, most=None) -> None:
    same = work(client) == work(mien)  # which also warms both up
    times = race(rounds, embedded=partial(work, mien), stack=partial(work, client))
    report(f"{label}: the same answers", same, least=1)
    for name, time in times.items():
        report(f"{label}: {name}, ms", round(1000 * time, 1))
    report(f"{label}: times embedded", round(times["stack"] / times["embedded"], 2), most=most)


def main() -> None:
    data = data_folder()
    with (
        sitcom_gallery(data) as (mien, scratch),
        Stack(MIEN_DATA=mien.settings.data, log=scratch / "log") as stack,
        stack.client() as client,
    ):
        looped, large, portrait = scratch / "a.mp4", scratch / "a.jpg", data / "photos/obama.jpg"
        for name in TARGETS:
            if is_wanted(name):
                frames = loop_clip(data / name, 1000, looped)
                label = f"{(data / name).stem}, {frames} frames"
                compare(label, lambda each: list(each.analyze(looped)), mien, client, most=1.3)

        save_twelve_megapixels(portrait, large)
        small = small_photos(data)
        for label, work in {
            "a small photo": lambda each: each.analyze_photo(small[0]),
            "12 megapixels": lambda each: each.analyze_photo(large),
            f"{len(small)} small photos": lambda each: list(each.analyze(*small)),
            "a one-to-one check": lambda each: each.verify(small[0], portrait),
        }.items():
            compare(label, work, mien, client, rounds=7)

        embedded = partial(command, "analyze", portrait, "--data", mien.settings.data)
        remote = partial(embedded, "--server", stack.address)
        for name, time in race(7, embedded=embedded, stack=remote).items():
            report(f"the command, on one photo: {name}, ms", round(1000 * time))


if __name__ == "__main__":
    main()
