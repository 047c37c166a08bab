"""What each stage offers. A stage that needs another is handed one of these, local or remote."""

from collections.abc import Callable, Generator
from typing import Protocol, TypeAlias

from mien.core.arrays import Floats, Pixels
from mien.core.faces import Faces, Sighting, TrackedFrame
from mien.core.picture import Frame, Picture
from mien.core.results import Match


class Detector(Protocol):
    def detect(self, picture: Picture) -> Faces:
        """The picture's faces, from left to right."""


class VideoDetector(Protocol):
    def follow(self, frames: Generator[Frame, None, None]) -> Generator[Sighting, None, None]:
        """One sighting for each frame, in order. It closes `frames` when it ends."""


class Tracker(Protocol):
    def update(self, sighting: Sighting) -> TrackedFrame: ...


NewTracker: TypeAlias = Callable[[bool], Tracker]
"""Told whether the source is live."""


class Embedder(Protocol):
    @property
    def model_id(self) -> str: ...

    def embed(self, crops: Pixels, yaws: Floats | None = None, *, mirrored: bool = False) -> Floats:
        """A unit vector for each crop. `mirrored` also looks at its mirror image.

        With `yaws`, a turned face's vector is moved towards its frontal view's. The gallery's are
        stored without that, so that they depend on their crops alone.
        """


class ExpressionReader(Protocol):
    def read(self, crops: Pixels) -> Floats:
        """For each crop, the probability of each of `mien.core.expressions.LABELS`."""


class Matcher(Protocol):
    def identify(
        self, embedding: Floats, *, share: float = 1, presumed: str | None = None
    ) -> Match:
        """Who this is, spending `share` of the false-match rate.

        The `presumed` person, whom earlier evidence named, needs a little less to keep the name.
        """

    def threshold(self, rate: float) -> float:
        """The similarity that two different people exceed at this rate."""

    def revision(self) -> int:
        """A number that changes whenever the gallery does."""
