"""The tracker that the settings name."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from mien.core.settings import Settings
from mien.core.stages import NewTracker
from mien.tracking.appearance import fnet_looks
from mien.tracking.lookalikes import LookalikeTracker
from mien.tracking.tracker import FaceTracker

if TYPE_CHECKING:
    from mien.models.runtime import Runtime


def chosen_tracker(settings: Settings, runtime: Callable[[], "Runtime"]) -> NewTracker:
    """The default needs no runtime, which spares its service the memory of one."""
    if settings.tracker == "motion":
        return lambda live: FaceTracker(live=live)
    looks = fnet_looks(runtime())
    tracker = LookalikeTracker if settings.tracker == "fnet" else FaceTracker
    return lambda live: tracker(looks, live=live)
