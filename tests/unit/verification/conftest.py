import numpy as np
import pytest

from mien.core.arrays import unit
from mien.models.registry import SFACE
from mien.verification.records import Portrait, Record, digest_of, encode_crop


@pytest.fixture
def record():
    """Makes a person of noise, for tests that need many people and no faces."""
    random = np.random.default_rng(0)

    def make(name, vector=None):
        crop = np.zeros((112, 112, 3), np.uint8)
        crop[:4] = random.integers(0, 256, (4, 112, 3))
        vector = unit(random.standard_normal(128, np.float32) if vector is None else vector)
        portrait = Portrait(
            encode_crop(crop), digest_of(crop), f"{name}.jpg", 1, {SFACE.id: vector}
        )
        return Record(name, [portrait])

    return make
