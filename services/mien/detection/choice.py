"""The detector that the settings name, for photos and for video."""

from typing import Protocol

from mien.core.settings import Settings
from mien.core.stages import Detector, VideoDetector
from mien.detection import search
from mien.detection.detector import SURE_SCORE, PhotoDetector
from mien.detection.every_frame import EveryFrame
from mien.detection.follower import Follower
from mien.detection.mtcnn import Mtcnn
from mien.detection.yunet import YuNet
from mien.models.registry import MTCNN, YUNET
from mien.models.runtime import Runtime


class Detectors(Protocol):
    def for_photos(self, min_score: float = SURE_SCORE) -> Detector: ...

    def new_follower(self, live: bool) -> VideoDetector:
        """For one video."""


def chosen_detectors(settings: Settings, runtime: Runtime) -> Detectors:
    return (_Mtcnns if settings.detector == "mtcnn" else _YuNets)(runtime, settings.min_face)


class _YuNets:
    def __init__(self, runtime: Runtime, min_face: int | None) -> None:
        self._yunet = YuNet(runtime.load(YUNET))
        self._min_face = min_face

    def for_photos(self, min_score: float = SURE_SCORE) -> Detector:
        return PhotoDetector(self._yunet, self._min_face, min_score)

    def new_follower(self, live: bool) -> VideoDetector:
        return Follower(self._yunet, self._min_face, live=live)


class _Mtcnns:
    def __init__(self, runtime: Runtime, min_face: int | None) -> None:
        self._networks = [runtime.load(spec) for spec in MTCNN]
        self._min_face = min_face

    def for_photos(self, min_score: float = SURE_SCORE) -> Detector:
        return Mtcnn(self._networks, search.FOR_PHOTOS, self._min_face, min_score)

    def new_follower(self, live: bool) -> VideoDetector:
        detector = Mtcnn(self._networks, search.FOR_VIDEO, self._min_face, SURE_SCORE)
        return EveryFrame(detector, live=live)
