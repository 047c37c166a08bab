"""Footage made from two public-domain portraits, for the demo and the tests.

Grace Hopper's is the US Navy's and ships with matplotlib. Eileen Collins's is NASA's and ships
with scikit-image.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
from matplotlib import cbook
from PIL import Image
from skimage import data

HEADS = {"grace": (125, 40, 395, 370), "eileen": (150, 25, 300, 208)}


@cache
def portrait(who: str) -> Image.Image:
    if who == "eileen":
        return Image.fromarray(data.astronaut())
    with Image.open(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)) as image:
        return image.convert("RGB")


@cache
def backdrop(width: int, height: int, seed: int) -> np.ndarray:
    colours = np.random.default_rng(seed).integers(40, 200, (4, 6, 3), np.uint8)
    return cv2.resize(colours, (width, height), interpolation=cv2.INTER_CUBIC)


def scene(*heads: tuple[str, float, float, int], size=(640, 360), shot: int = 0) -> np.ndarray:
    """Heads, each as who, the centre's x and y, and a width, in front of that shot's backdrop."""
    canvas = Image.fromarray(backdrop(*size, shot))
    for who, x, y, width in heads:
        head = portrait(who).crop(HEADS[who]).resize((width, round(width * 1.22)))
        canvas.paste(head, (round(x - head.width / 2), round(y - head.height / 2)))
    return np.asarray(canvas)


def crossing(frames: int = 100) -> list[np.ndarray]:
    """Grace walks to the right, and Eileen passes in front of her to the left."""
    return [
        scene(("grace", 100 + 440 * part, 170, 130), ("eileen", 540 - 440 * part, 190, 130))
        for part in np.linspace(0, 1, frames)
    ]


def write_video(path: Path, frames: Iterable[np.ndarray], fps: int = 25, **options: str) -> Path:
    with av.open(f"file:{path}", "w", container_options=options) as output:
        stream = output.add_stream("libx264", fps, {"preset": "veryfast"})
        for index, pixels in enumerate(frames):
            if not index:
                stream.codec_context.height, stream.codec_context.width = pixels.shape[:2]
            output.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        output.mux(stream.encode(None))
    return path
