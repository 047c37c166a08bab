"""Arrays too large for memory."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from numpy.typing import NDArray


def spooled(parts: Iterable[NDArray[Any]], folder: Path | None = None) -> NDArray[Any]:
    """The parts' rows, in a file that has no name, and so is gone when the array or Mien is."""
    rows = 0
    with TemporaryFile(dir=folder) as file:
        for part in parts:
            file.write(part.tobytes())
            rows += len(part)
        if not rows:
            return np.empty(0)
        file.flush()
        return np.memmap(file, part.dtype, "r", shape=(rows, *part.shape[1:]))
