"""Boxes and names on a picture."""

import colorsys
import zlib
from functools import lru_cache
from typing import TypeAlias

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mien.core.arrays import Pixels
from mien.core.picture import Picture
from mien.core.results import Face, Result, Status
from mien.media.fonts import font_for

Colour: TypeAlias = tuple[int, int, int]

UNNAMED_COLOURS = {Status.STRANGER: (225, 225, 225), Status.UNDECIDED: (140, 140, 140)}


def annotate(picture: Picture, result: Result) -> Pixels:
    """A copy of the picture with a box about each face, and a label on each decided one."""
    canvas = picture.to_rgb()
    text_size = max(round((picture.width * picture.height) ** 0.5 / 45), 13)
    line = max(text_size // 10, 1)
    for face in sorted(result.faces, key=lambda face: face.person is not None):  # names on top
        x1, y1, x2, y2 = (round(value) for value in face.box)
        colour = _colour(face)
        cv2.rectangle(canvas, (x1, y1), (x2, y2), colour, line)
        who = None if face.status is Status.UNDECIDED else face.person or "stranger"
        look = face.expression.label if face.expression else None
        if text := ", ".join(filter(None, [who, look])):
            size = text_size if face.person else round(text_size * 0.7)
            label = _label(text, size, colour)
            _paste(canvas, label, x1 - line // 2, y1 - len(label) if y1 >= len(label) else y2)
    return canvas


def _colour(face: Face) -> Colour:
    if face.person is None:
        return UNNAMED_COLOURS[face.status]
    hue = zlib.crc32(face.person.encode()) % 360 / 360
    red, green, blue = (round(255 * part) for part in colorsys.hls_to_rgb(hue, 0.72, 0.95))
    return red, green, blue


@lru_cache(maxsize=256)
def _label(text: str, size: int, background: Colour) -> Pixels:
    font = ImageFont.truetype(font_for(text), size)
    width, height = round(font.getlength(text) + size / 2), round(size * 1.4)
    image = Image.new("RGB", (width, height), background)
    ImageDraw.Draw(image).text((width / 2, height / 2), text, "black", font, anchor="mm")
    return np.asarray(image)


def _paste(canvas: Pixels, patch: Pixels, x: int, y: int) -> None:
    """Paste at `x, y`, or as near to it as keeps the patch in view."""
    patch = patch[: canvas.shape[0], : canvas.shape[1]]
    height, width = patch.shape[:2]
    x = min(max(x, 0), canvas.shape[1] - width)
    y = min(max(y, 0), canvas.shape[0] - height)
    canvas[y : y + height, x : x + width] = patch
