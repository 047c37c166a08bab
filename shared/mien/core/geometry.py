"""Boxes and point sets. A box is `x1, y1, x2, y2`; pixel (0, 0) covers the square from 0 to 1."""

import numpy as np

from mien.core.arrays import Floats, Integers


def extents(boxes: Floats) -> Floats:
    """Widths and heights."""
    return boxes[..., 2:] - boxes[..., :2]


def areas(boxes: Floats) -> Floats:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def sizes(boxes: Floats) -> Floats:
    """The side of a square of the same area. Unlike the width, it holds up as a head turns."""
    return np.sqrt(areas(boxes))


def centres(boxes: Floats) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def intersections(first: Floats, second: Floats) -> Floats:
    """The area shared by each box of `first` (rows) and each of `second` (columns)."""
    near = np.maximum(first[:, None, :2], second[None, :, :2])
    far = np.minimum(first[:, None, 2:], second[None, :, 2:])
    sides = np.maximum(far - near, 0)
    shared: Floats = sides[..., 0] * sides[..., 1]
    return shared


def iou(first: Floats, second: Floats) -> Floats:
    """Intersection over union, for each box of `first` (rows) and each of `second` (columns)."""
    shared = intersections(first, second)
    ratio: Floats = shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-9)
    return ratio


def distinct(boxes: Floats, scores: Floats, max_overlap: float = 0.5) -> Integers:
    """Non-maximum suppression: the indices of the boxes to keep, best first.

    Overlap is measured against the smaller box, so that part of a face found at one scale
    gives way to the whole face found at another.
    """
    area = areas(boxes)
    remaining = np.argsort(-scores, kind="stable")
    kept = []
    while len(remaining):
        best, remaining = remaining[0], remaining[1:]
        kept.append(best)
        if len(remaining):
            shared = intersections(boxes[best, None], boxes[remaining])[0]
            remaining = remaining[shared <= max_overlap * np.minimum(area[best], area[remaining])]
    return np.array(kept, dtype=np.intp)


def fit_similarity(points: Floats, template: Floats) -> Floats:
    """For each set in `points` (n, k, 2), the 2x3 rotation, scale and shift nearest `template`.

    With points as complex numbers this is a least-squares line, `a * z + b`.
    """
    source = points[..., 0].astype(np.float64) + 1j * points[..., 1]
    target = template[:, 0] + 1j * template[:, 1]
    middle = source.sum(axis=1) / len(target)
    spread = source - middle[:, None]
    a = spread.conj() @ target / np.maximum((abs(spread) ** 2).sum(axis=1), 1e-9)
    b = target.sum() / len(target) - a * middle
    return np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]]).transpose(2, 0, 1)
