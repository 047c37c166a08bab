"""The embedded engine on a bundle's networks, with or without a link to a stack."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mien.core.errors import SettingsError
from mien.core.settings import EdgeDevice
from mien.edge.bundle import Bundle
from mien.edge.gallery_copy import GalleryCopy
from mien.edge.link import Link, Upstream
from mien.edge.reporter import Reporter
from mien.edge.runtime import BundleRuntime
from mien.edge.shelf import BundleShelf
from mien.embedding.embedder import FaceEmbedder
from mien.models.trained import Kind
from mien.pipeline.analysis import Stages
from mien.pipeline.batch import Analyst
from mien.pipeline.engine import Mien

COPY_FOLDER = "agent"


class Agent(Mien):
    """With an `upstream`, its gallery is a copy of the stack's, in a folder of its own."""

    runtime: BundleRuntime

    def __init__(
        self, bundle: Path, device: EdgeDevice, upstream: Upstream | None = None, **settings: Any
    ) -> None:
        super().__init__(runtime=BundleRuntime(Bundle(bundle), device), device="cpu", **settings)
        if self.settings.detector != "yunet":
            raise SettingsError("a bundle holds one detector, yunet")
        self.runtime.check_all()
        self._link: Link | None = None
        with ExitStack() as opened:
            opened.callback(super().close)
            self._worker = ThreadPoolExecutor(1, "embedder")
            opened.callback(self._worker.shutdown, cancel_futures=True)
            if upstream:
                copy = self._open_copy(opened)
                self._link = opened.enter_context(closing(Link(upstream, copy, self.database)))
                self._link.start()
            self._opened = opened.pop_all()

    @cached_property
    def shelf(self) -> BundleShelf:
        return BundleShelf(self.database, self.runtime.bundle.manifest)

    @property
    def stages(self) -> Stages:
        return replace(super().stages, background=self._worker)

    def close(self) -> None:
        self._opened.close()

    def _open_copy(self, opened: ExitStack) -> GalleryCopy:
        folder = self.settings.data / COPY_FOLDER
        self.settings = replace(self.settings, data=folder, database=None)
        gallery = self.gallery
        try:
            opened.enter_context(FileLock(folder / "agent.lock", blocking=False))
        except Timeout:
            raise SettingsError(f"another agent uses {folder}; give each its own --data") from None
        embedder = FaceEmbedder(self.shelf.embedder(Kind.EMBEDDER), self.runtime)
        return GalleryCopy(gallery, embedder, self.runtime.bundle.manifest.embedder_id)

    def _analyst(self, expression: bool) -> Analyst:
        return Reporter(super()._analyst(expression), self._link)
