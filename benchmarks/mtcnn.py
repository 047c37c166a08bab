"""Mien's MTCNN beside a plain one in torch. MIEN_MODELS must hold pnet.pt, rnet.pt and onet.pt."""

from functools import partial
from itertools import islice

import numpy as np

from benchmarks.common import data_folder, race, report, scratch_engine
from benchmarks.torch_mtcnn import TorchMtcnn
from mien.core import geometry
from mien.core.picture import RgbPicture
from mien.media.photos import read_photo
from mien.media.video import VideoFile
from mien.training.mtcnn_conversion import convert_mtcnn


def compare(label: str, images: list[np.ndarray], min_face: int) -> None:
    with scratch_engine(detector="mtcnn", min_face=min_face) as mien:
        convert_mtcnn(mien.settings.models, mien.settings)
        detector, peer = mien.detector(), TorchMtcnn(mien.settings.models, min_face)

    def ours(image):
        return detector.detect(RgbPicture(image)).boxes

    def best_overlaps(image):
        return geometry.iou(RgbPicture(image).clip(peer.detect(image)), ours(image)).max(
            1, initial=0
        )

    def each_image(detect):
        return list(map(detect, images))

    overlaps = np.concatenate(each_image(best_overlaps))
    times = race(3, ours=partial(each_image, ours), peer=partial(each_image, peer.detect))
    label = f"{label}, from {min_face} px"
    report(f"{label}: the peer's boxes that Mien has", np.mean(overlaps > 0.5))
    report(f"{label}: their median IoU", np.median(overlaps[overlaps > 0.5]), least=0.9)
    report(f"{label}: milliseconds", 1000 * times["ours"] / len(images))
    report(f"{label}: times as fast", times["peer"] / times["ours"], least=2)


def main() -> None:
    photos = sorted((data_folder() / "fddb/originalPics").rglob("*.jpg"))[:100]
    compare("FDDB", [read_photo(path).to_rgb() for path in photos], 20)
    frames = islice(VideoFile(data_folder() / "videos/sitcom_720p.mp4").frames(), 0, 300, 15)
    images = [frame.picture.to_rgb() for frame in frames]
    for min_face in (20, 100):
        compare("720p", images, min_face)


if __name__ == "__main__":
    main()
