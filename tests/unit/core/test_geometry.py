import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.core import geometry
from mien.core.picture import RgbPicture
from mien.detection.alignment import TEMPLATE
from tests.properties import seeded

box = st.tuples(*[st.floats(-500, 500)] * 2, *[st.floats(1, 300)] * 2).map(
    lambda b: (b[0], b[1], b[0] + b[2], b[1] + b[3])
)
boxes = st.lists(box, max_size=12).map(lambda rows: np.array(rows).reshape(-1, 4))


def test_iou_of_known_boxes():
    square = np.array([[0.0, 0, 2, 2]])
    others = np.array([[1.0, 1, 3, 3], [2, 0, 4, 2], [0, 0, 1, 2]])
    assert geometry.iou(square, others)[0] == pytest.approx([1 / 7, 0, 0.5])


@seeded
@given(boxes, boxes)
def test_iou_is_symmetric_and_bounded(first, second):
    overlaps = geometry.iou(first, second)
    assert np.allclose(overlaps, geometry.iou(second, first).T)
    assert ((overlaps >= 0) & (overlaps <= 1 + 1e-9)).all()
    assert np.allclose(geometry.iou(first, first).diagonal(), 1)


@seeded
@given(boxes)
def test_distinct_keeps_just_the_boxes_that_no_better_kept_one_covers(found):
    kept = geometry.distinct(found, -np.arange(len(found), dtype=float)).tolist()
    area = geometry.areas(found)
    covers = geometry.intersections(found, found) > 0.5 * np.minimum.outer(area, area)
    for row in range(len(found)):
        assert (row in kept) != any(covers[row, better] for better in kept if better < row)


@seeded
@given(st.floats(-3, 3), st.floats(0.1, 30), st.floats(-4000, 4000))
def test_fit_similarity_undoes_any_similarity(angle, scale, shift):
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    points = TEMPLATE @ turn.T * scale + shift
    (matrix,) = geometry.fit_similarity(points[None], TEMPLATE)
    assert np.allclose(points @ matrix[:, :2].T + matrix[:, 2], TEMPLATE, atol=1e-6)


@seeded
@given(st.floats(-3, 3), st.floats(0.08, 1.5), st.integers(200, 600), st.integers(200, 400))
def test_a_warp_puts_a_point_where_its_matrix_says(angle, scale, x, y):
    pixels = np.zeros((601, 803, 3), np.float32)
    pixels[y, x] = 1
    pixels = cv2.GaussianBlur(pixels, (0, 0), 4 / scale)
    picture = RgbPicture((pixels * 255 / pixels.max()).astype(np.uint8))
    linear = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    matrix = np.column_stack([linear, (30, 34) - linear @ (x + 0.5, y + 0.5)])
    moments = cv2.moments(picture.warp(matrix, 64, 64)[..., 0])
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    assert centre == pytest.approx((30, 34), abs=0.15)


def test_shrinking_does_not_alias_and_outside_is_black():
    stripes = np.zeros((800, 800, 3), np.uint8)
    stripes[:, ::2] = 254
    picture = RgbPicture(stripes)
    assert (picture.warp(np.array([[0.11, 0, -5], [0, 0.11, -5]]), 64, 64) == 127).all()
    assert not picture.warp(np.array([[0.1, 0, 900], [0, 0.1, 0]]), 8, 8).any()
