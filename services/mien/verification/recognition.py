"""All that depends on which embedder is used."""

from mien.core.stages import Detector, Embedder
from mien.verification.gallery import Gallery
from mien.verification.matcher import GalleryMatcher, Thresholds
from mien.verification.search import GallerySearch
from mien.verification.verifier import Verifier


class Recognition:
    """Making one first embeds any enrolled photo that this embedder has not seen."""

    def __init__(
        self,
        detector: Detector,
        embedder: Embedder,
        gallery: Gallery,
        dimensions: int,
        thresholds: Thresholds,
    ) -> None:
        self.embedder = embedder
        self.matcher = GalleryMatcher(GallerySearch(gallery, embedder, dimensions), thresholds)
        self.verifier = Verifier(detector, embedder, gallery, self.matcher)
