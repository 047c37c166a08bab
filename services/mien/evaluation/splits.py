"""The three parts of a set: to learn from, to choose by, and to report on."""

from enum import IntEnum


class Split(IntEnum):
    TRAINING = 0
    VALIDATION = 1
    TEST = 2
