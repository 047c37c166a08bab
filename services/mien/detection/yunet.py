"""YuNet (Wu, Peng and Yu, 2023): anchor-free boxes and landmarks at three strides."""

from functools import lru_cache

import cv2
import numpy as np

from mien.core.arrays import Floats, Integers, Pixels
from mien.core.faces import Detections
from mien.models.runtime import Network

STRIDES = (8, 16, 32)
SIDE_MULTIPLE = STRIDES[-1]
SKIN_TINT = np.diag([1, 0.78, 0.66])
GREY_SPREAD = 3  # between the channels of a pixel that has no colour


class YuNet:
    def __init__(self, network: Network) -> None:
        self._network = network

    def __call__(self, images: Pixels, min_score: float) -> tuple[Integers, Detections]:
        """Every anchor that scores enough, and which image each is in. A face has several."""
        output = self._network(_tinted_if_grey(images))
        # The score is the geometric mean of two sigmoids.
        scores = (1 + np.exp(-output[:, :2].clip(-30))).prod(axis=1) ** -0.5
        image, anchor = np.nonzero(scores >= min_score)
        rows = output[image, :, anchor]
        anchors = _anchors(images.shape[2], images.shape[1])[anchor]
        corners, strides = anchors[:, :2], anchors[:, 2:]
        centres = corners + rows[:, 2:4] * strides
        halves = np.exp(rows[:, 4:6]) * (strides / 2)
        return image, Detections(
            boxes=np.concatenate([centres - halves, centres + halves], axis=1),
            scores=scores[image, anchor],
            landmarks=corners[:, None] + rows[:, 6:].reshape(-1, 5, 2) * strides[:, None],
        )


def _tinted_if_grey(images: Pixels) -> Pixels:
    """YuNet leans on the colour of skin, and so misses faces in old photos and by infrared."""
    if not any(greys := list(map(_is_grey, images))):
        return images
    pairs = zip(images, greys, strict=True)
    return np.array([cv2.transform(image, SKIN_TINT) if grey else image for image, grey in pairs])


def _is_grey(image: Pixels) -> bool:
    middle = image[len(image) // 2, image.shape[1] // 2].tolist()  # settles nearly all, at once
    if max(middle) - min(middle) > GREY_SPREAD:
        return False
    red, green, blue = image[::4, ::4].transpose(2, 0, 1).astype(np.int16, order="C")
    return bool(max(abs(red - green).max(), abs(blue - green).max()) <= GREY_SPREAD)


@lru_cache(maxsize=64)
def _anchors(width: int, height: int) -> Floats:
    """The `x, y, stride` of each column of the network's output."""
    levels = []
    for stride in STRIDES:
        y, x = np.mgrid[0:height:stride, 0:width:stride].reshape(2, -1)
        levels.append(np.stack([x, y, np.full_like(x, stride)], axis=1))
    return np.concatenate(levels).astype(np.float32)
