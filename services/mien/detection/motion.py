"""What changed between frames, judged on a thumbnail."""

import math

import cv2
import numpy as np

from mien.core.arrays import Flags, Floats, unit
from mien.core.picture import Picture, halved

COLUMNS, ROWS = 80, 45
CUT_CORRELATION = 0.75  # frames of one shot correlate better than this, even in a quick pan


class ChangeMonitor:
    """Notices cuts, and remembers where the picture has changed since it was last swept."""

    def __init__(self) -> None:
        self._current = np.zeros((ROWS, COLUMNS), np.float32)
        self._swept = self._current
        self._pattern: Floats | None = None
        self._cell = np.ones(4)

    def observe(self, picture: Picture) -> bool:
        """Take in the next frame, and say whether it starts a new shot."""
        # Sixteen pixels a cell average the noise out, without reading the whole frame.
        shrink = np.array([[2 * COLUMNS / picture.width, 0, 0], [0, 2 * ROWS / picture.height, 0]])
        grey = halved(picture.glimpse(shrink, 2 * COLUMNS, 2 * ROWS), 1)
        self._current = grey.astype(np.float32)
        # The constant makes two blank frames alike, where their noise would not be.
        pattern = unit(np.append(self._current - cv2.mean(grey)[0], 3 * math.sqrt(grey.size)))
        cell = picture.box[[2, 3, 2, 3]] / (COLUMNS, ROWS, COLUMNS, ROWS)
        cut = (
            self._pattern is None
            or pattern @ self._pattern < CUT_CORRELATION
            or (cell != self._cell).any()
        )
        self._pattern, self._cell = pattern, cell
        return bool(cut)

    def changed_area(self, explained: Floats, margin: float) -> Floats | None:
        """A box about all that changed since `mark_swept`, outside the `explained` boxes."""
        # A dark scene changes by fewer grey levels.
        changed: Flags = abs(self._current - self._swept) > 4 + self._swept / 16
        for x1, y1, x2, y2 in (explained / self._cell).round().clip(0).astype(int).tolist():
            changed[y1:y2, x1:x2] = False
        x, y, width, height = cv2.boundingRect(changed.view(np.uint8))
        if not width:
            return None
        area: Floats = np.array([x, y, x + width, y + height]) * self._cell
        area += (-margin, -margin, margin, margin)
        return area.clip(0, self._cell * (COLUMNS, ROWS, COLUMNS, ROWS))

    def mark_swept(self) -> None:
        self._swept = self._current
