"""What reading expressions costs a video."""

from benchmarks.common import data_folder, loop_clip, race, report, sitcom_gallery


def main() -> None:
    data = data_folder()
    with sitcom_gallery(data) as (mien, scratch):
        clip, looped = data / "videos/sitcom_720p.mp4", scratch / "looped.mp4"
        loop_clip(clip, 1000, looped)
        list(mien.analyze(clip, expression=True))
        times = race(
            3,
            plain=lambda: list(mien.analyze(looped)),
            read=lambda: list(mien.analyze(looped, expression=True)),
        )
        report("sitcom: share of its speed lost", 1 - times["plain"] / times["read"], most=0.33)


if __name__ == "__main__":
    main()
