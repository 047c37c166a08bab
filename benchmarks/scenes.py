"""Labelled videos in which real faces walk past each other, hide behind a pillar, and return.

python -m benchmarks.scenes DATA FOLDER && mien eval tracking FOLDER
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import data_folder
from examples.scenes import backdrop, write_video
from mien.media.photos import read_photo
from mien.media.sources import photos_by_person

WIDTH, HEIGHT, FPS, SECONDS, PEOPLE = 640, 360, 25, 12, 4
PHOTO_SIDE = 218
FACE_HALF = np.array([46, 60])  # in an LFW photo, about its centre
LEAST_SHOWING = 0.7  # a face that shows less neither counts nor is held against a tracker
_HEAD = cv2.GaussianBlur(
    cv2.ellipse(np.zeros((PHOTO_SIDE,) * 2, np.float32), (109, 106), (60, 80), 0, 0, 360, 1, -1),
    (0, 0),
    3,
)


class Walker:
    """Paces to and fro, nodding, swaying and changing in size and light."""

    def __init__(self, photo: Path, random: np.random.Generator) -> None:
        self._pixels = read_photo(photo).to_rgb()
        self._period, self._reach = random.uniform(7, 14), random.uniform(150, 260)
        self._height, self._zoom = random.uniform(130, 230), random.uniform(0.55, 0.85)
        self._phases = random.uniform(0, 2 * np.pi, 5)

    def draw(self, canvas: np.ndarray, time: float) -> tuple[np.ndarray, np.ndarray]:
        """Gives where it covers the canvas, and its face's box."""
        waves = np.sin(self._phases + 2 * np.pi * time / np.array([self._period, 0.9, 2.3, 5, 3]))
        centre = np.array([WIDTH / 2 + self._reach * waves[0], self._height + 5 * waves[1]])
        zoom = self._zoom * (1 + 0.12 * waves[3])
        matrix = cv2.getRotationMatrix2D((PHOTO_SIDE / 2,) * 2, 8 * waves[2], zoom)
        matrix[:, 2] += centre - PHOTO_SIDE / 2
        lit = cv2.convertScaleAbs(self._pixels, alpha=0.85 + 0.15 * waves[4])
        head, cover = (cv2.warpAffine(each, matrix, (WIDTH, HEIGHT)) for each in (lit, _HEAD))
        canvas[:] = cv2.blendLinear(head, canvas, cover, 1 - cover)
        return cover > 0.5, np.r_[centre - zoom * FACE_HALF, centre + zoom * FACE_HALF].astype(int)


def frames(photos: Sequence[Path], seed: int, labels: list[str]) -> Iterator[np.ndarray]:
    random = np.random.default_rng(seed)
    walkers = [Walker(photo, random) for photo in photos]
    pillar = slice(left := int(random.uniform(250, 330)), left + int(random.uniform(70, 110)))
    for frame in range(FPS * SECONDS):
        canvas, owners = backdrop(WIDTH, HEIGHT, seed).copy(), np.zeros((HEIGHT, WIDTH), np.uint8)
        boxes = {}
        for who, walker in enumerate(walkers, 1):
            cover, boxes[who] = walker.draw(canvas, frame / FPS)
            owners[cover] = who
        canvas[:, pillar], owners[:, pillar] = 70, 0
        for who, (x1, y1, x2, y2) in boxes.items():
            counts = (owners[y1:y2, x1:x2] == who).mean() >= LEAST_SHOWING
            labels.append(f"{frame + 1},{who},{x1},{y1},{x2 - x1},{y2 - y1},{counts:d}\n")
        yield canvas


def write_scenes(data: Path, folder: Path, seeds: Sequence[int] = range(8)) -> None:
    """Their people are LFW's, whom no shipped weights saw."""
    portraits = [photos[0] for photos in photos_by_person(data / "lfw/images").values()]
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        chosen, labels = np.random.default_rng(seed).choice(portraits, PEOPLE, replace=False), []
        write_video(folder / f"scene{seed}.mp4", frames(chosen, seed, labels), FPS)
        (folder / f"scene{seed}.txt").write_text("".join(labels))


if __name__ == "__main__":
    write_scenes(data_folder(), Path(sys.argv[2]))
