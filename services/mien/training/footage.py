"""Unlabelled faces from the user's own camera."""

import random
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import TypeAlias

import numpy as np

from mien.core.arrays import Pixels
from mien.core.errors import DatasetError
from mien.core.faces import Faces
from mien.evaluation.unreadable import map_readable, stop
from mien.expression.following import SAMPLE_SECONDS, readable
from mien.expression.framing import grey
from mien.media.camera import Camera
from mien.media.photos import read_photo
from mien.media.sources import ErrorHandler, Source, SourceLike, Still, find_sources
from mien.pipeline.analysis import Stages

Footage: TypeAlias = SourceLike | list[SourceLike] | tuple[SourceLike, ...]

FEWEST_FACES, MOST_FACES = 100, 20_000


def recordings(given: Footage) -> list[Source]:
    several = given if isinstance(given, list | tuple) else [given]
    sources = [source for each in several for source in find_sources(each)]
    if any(isinstance(source, Camera) for source in sources):
        raise DatasetError("a live camera never ends; record some of its footage, and give that")
    return sources


def faces_in(sources: Iterable[Source], stages: Stages, on_error: ErrorHandler = stop) -> Pixels:
    """Grey crops, a few a second. Of very long footage, an even sample that is always the same."""
    kept: list[Pixels] = []
    chance = random.Random(0)
    seen = (faces for source in sources for faces in _sampled(source, stages, on_error))
    crops = (grey(crop) for faces in seen for crop in faces.crops[readable(faces)])
    for count, crop in enumerate(crops):
        if count < MOST_FACES:
            kept.append(crop)
        elif (place := chance.randrange(count + 1)) < MOST_FACES:
            kept[place] = crop
    if len(kept) < FEWEST_FACES:
        raise DatasetError(
            f"the footage gave {len(kept)} clear faces, at three a second; it takes {FEWEST_FACES}"
        )
    return np.array(kept)


def _sampled(source: Source, stages: Stages, on_error: ErrorHandler) -> Iterator[Faces]:
    if isinstance(source, Still):
        yield from map(stages.detector.detect, map_readable(read_photo, [source.photo], on_error))
        return
    due = 0.0
    with closing(stages.new_follower(False).follow(source.frames())) as sightings:
        for sighting in sightings:
            if sighting.time >= due:
                due = sighting.time + SAMPLE_SECONDS
                yield sighting.faces
