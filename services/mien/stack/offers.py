"""Each service, put together. It imports only what it runs, which keeps its process small."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from mien.bus import roster
from mien.bus.connection import Bus
from mien.core.errors import SettingsError
from mien.core.settings import Settings
from mien.serving.exporter import Page
from mien.serving.methods import Method, methods_of
from mien.serving.settings import ServerSettings

if TYPE_CHECKING:
    from mien.models.runtime import Runtime
    from mien.store.database import Database
    from mien.training.jobs.broker import Broker


@dataclass(frozen=True)
class Offer:
    methods: Sequence[Method]
    queued: Sequence[str] = ()
    """The methods that it also answers on the bus."""
    check: Callable[[], object] = lambda: None
    """Raises if the service cannot work at present."""
    follow: Callable[[], object] = lambda: None
    """Loads the active model, so that no call has to wait for that."""
    pages: Mapping[str, Page] = field(default_factory=dict)
    close: Callable[[], None] = lambda: None


def detection(settings: Settings, server: ServerSettings, bus: Bus | None) -> Offer:
    from mien.detection.choice import chosen_detectors
    from mien.detection.service import DetectionOwner, DetectionService
    from mien.media.hosts import allowed_hosts

    detectors = chosen_detectors(settings, _runtime(settings))
    new_follower = detectors.new_follower
    methods = methods_of(DetectionService(detectors.for_photos(), new_follower), "Detection")
    if bus:
        methods += methods_of(DetectionOwner(new_follower, allowed_hosts(), bus), "DetectionOwner")
    return Offer(methods)


def tracking(settings: Settings, server: ServerSettings, bus: Bus | None) -> Offer:
    from mien.tracking.choice import chosen_tracker
    from mien.tracking.service import TrackingOwner, TrackingService

    new_tracker = chosen_tracker(settings, lambda: _runtime(settings))
    methods = methods_of(TrackingService(new_tracker), "Tracking")
    if bus:
        methods += methods_of(TrackingOwner(new_tracker, bus), "TrackingOwner")
    return Offer(methods)


def embedding(settings: Settings, server: ServerSettings, bus: Bus | None) -> Offer:
    from mien.embedding.embedder import FaceEmbedder
    from mien.embedding.service import EmbeddingService
    from mien.models.trained import Kind
    from mien.shelf.active import Active
    from mien.shelf.models import ModelShelf
    from mien.store.opening import open_database

    database, runtime = open_database(settings), _runtime(settings)
    shelf = ModelShelf(database)

    def load(name: str) -> FaceEmbedder:
        return FaceEmbedder(shelf.embedder(name), runtime, mapping=settings.frontal_mapping == "on")

    active = Active(shelf, Kind.EMBEDDER, load)
    return Offer(
        methods_of(EmbeddingService(active.for_vectors_of), "Embedding"),
        queued=["Embed"],
        check=partial(_check_database, database, bus),
        follow=active.follow,
        close=database.close,
    )


def expression(settings: Settings, server: ServerSettings, bus: Bus | None) -> Offer:
    from mien.expression.classifier import ActiveClassifier
    from mien.expression.service import ExpressionService
    from mien.shelf.models import ModelShelf
    from mien.store.opening import open_database

    database = open_database(settings)
    active = ActiveClassifier(ModelShelf(database), _runtime(settings))
    return Offer(
        methods_of(ExpressionService(active), "Expression"),
        queued=["Read"],
        follow=active.follow,
        check=partial(_check_database, database, bus),
        close=database.close,
    )


def verification(settings: Settings, server: ServerSettings, bus: Bus | None) -> Offer:
    """It has models of its own for enrolment and checks, so those need no other service."""
    from mien.pipeline import Mien
    from mien.verification.service import VerificationService

    mien = Mien(**vars(settings))
    return Offer(
        methods_of(VerificationService(mien.recognitions, mien.gallery), "Verification"),
        queued=["Search", "DescribeGallery"],
        check=partial(_check_database, mien.database, bus),
        follow=mien.recognitions.follow,
        close=mien.close,
    )


def gateway(settings: Settings, server: ServerSettings, bus: Bus | None) -> Offer:
    from mien.gateway.agents import EdgeService
    from mien.gateway.camera_watching import events_kept
    from mien.gateway.models import ModelsService
    from mien.gateway.parts import Gateway
    from mien.gateway.relay import relayed_methods
    from mien.gateway.service import GatewayService
    from mien.media.hosts import allowed_hosts
    from mien.shelf.models import ModelShelf
    from mien.store.opening import open_database

    bus = _needed(bus, "a gateway")
    credentials = replace(server, tls_ca=server.tls_ca or server.tls_cert)
    kept = events_kept()
    database = open_database(settings)
    parts = Gateway(bus, database, credentials, allowed_hosts(), kept)
    return Offer(
        methods_of(GatewayService(parts), "Gateway")
        + methods_of(ModelsService(ModelShelf(database)), "Models")
        + methods_of(EdgeService(database, parts.log, parts.agents), "Edge")
        + relayed_methods(parts.replicas),
        check=partial(_check_database, database, bus),
        pages={"/targets": ("application/json", parts.scrape_targets)},
        close=parts.close,
    )


def training(settings: Settings, server: ServerSettings, bus: Bus | None) -> Offer:
    broker = _broker(bus, "the training service")

    from mien.pipeline import Mien
    from mien.training.jobs.service import TrainingService

    mien = Mien(**vars(settings))
    service = TrainingService(mien, broker)
    check = partial(_check_database, mien.database, bus)
    return Offer(methods_of(service, "Training"), check=check, close=service.close)


def worker(settings: Settings, server: ServerSettings, bus: Bus | None) -> Offer:
    broker = _broker(bus, "a worker")

    from mien.store.opening import open_database
    from mien.training.jobs.worker import TrainingWorker

    database = open_database(settings)
    check = partial(_check_database, database, bus)
    return Offer([], check=check, close=TrainingWorker(settings, database, broker).close)


def can_train() -> bool:
    return all(map(find_spec, ("celery", "onnxscript", "torch")))


def _runtime(settings: Settings) -> "Runtime":
    from mien.models.runtime import OnnxRuntime

    return OnnxRuntime(settings)


def _broker(bus: Bus | None, user: str) -> "Broker":
    if not can_train():
        raise SettingsError(
            f"{user} needs the train extra: pip install '.[train]' in Mien's folder"
        )

    from mien.training.jobs.broker import Broker

    return Broker(_needed(bus, user))


def _needed(bus: Bus | None, user: str) -> Bus:
    if bus is None:
        raise SettingsError(f"{user} needs Redis: set MIEN_REDIS, or use `mien up`")
    return bus


def _check_database(database: "Database", bus: Bus | None) -> None:
    identity = database.identity()
    if bus:
        roster.check_database(bus, identity)


OFFERS = {
    each.__name__: each
    for each in (
        gateway,
        detection,
        tracking,
        embedding,
        expression,
        verification,
        training,
        worker,
    )
}
