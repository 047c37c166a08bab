import os

import numpy as np
import pytest
from matplotlib.ft2font import FT2Font

from mien.core.picture import RgbPicture
from mien.core.results import Face, Pose, Result, Status
from mien.media.drawing import annotate
from mien.media.fonts import DEFAULT_FONT, font_for


def test_accents_need_no_installed_font():
    assert font_for("Zoë Nguyễn Дарья") == DEFAULT_FONT


def test_chinese_takes_an_installed_font():
    path = font_for("王菲")
    if path == DEFAULT_FONT and not os.environ.get("CI"):
        pytest.skip("no Chinese font is installed")
    assert FT2Font(str(path)).get_char_index(ord("菲"))


@pytest.mark.parametrize("box", [(0, 0, 30, 30), (170, 70, 200, 100), (0, 0, 200, 100)])
@pytest.mark.parametrize("name", ["Ada", "A very long name " * 9])
def test_a_label_stays_in_view_and_the_original_untouched(box, name):
    pixels = np.full((100, 200, 3), 100, np.uint8)
    face = Face(box, 0.9, (), 1, Pose(0, 0, 0), status=Status.KNOWN, person=name)
    drawn = annotate(RgbPicture(pixels), Result("", 0, 0, (face,)))
    assert (drawn.max(axis=2) < 70).sum() > 20  # the black of the letters
    assert (pixels == 100).all()
