"""The Celery app. A message says only that a job waits, so to lose or double one does no harm."""

import logging
import ssl
from collections.abc import Callable

from celery import Celery
from kombu.exceptions import OperationalError

from mien.bus.connection import Bus, key
from mien.core.errors import UnavailableError

log = logging.getLogger(__name__)

TASK, QUEUE = "mien.train", "training"
PREFIX = key("celery", "")


class _Briefly(logging.Handler):
    """Celery logs a traceback each time that Redis is away."""

    def emit(self, record: logging.LogRecord) -> None:
        log.log(record.levelno, "Celery: %s", record.getMessage().partition("\n")[0])


class Broker:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._app = Celery("mien", set_as_current=False, fixups=[])
        url = bus.url.replace("unix://", "redis+socket://", 1)
        checked = {"ssl_cert_reqs": ssl.CERT_REQUIRED}  # by itself, Celery trusts any certificate
        self._app.conf.update(
            broker_read_url=url,  # and not `broker_url`, which CELERY_BROKER_URL would override
            broker_write_url=url,
            broker_use_ssl=url.startswith("rediss://") and checked,
            broker_transport_options={
                "global_keyprefix": PREFIX,
                "socket_timeout": 4,
                "socket_connect_timeout": 2,
                "max_retries": 0,
            },
            broker_connection_max_retries=None,
            task_default_queue=QUEUE,
            task_ignore_result=True,
            task_publish_retry=False,
            worker_enable_remote_control=False,
            worker_prefetch_multiplier=1,
        )
        for library in map(logging.getLogger, ("celery", "kombu")):
            library.handlers, library.propagate = [_Briefly(logging.WARNING)], False

    def call_worker(self) -> None:
        try:
            self._app.send_task(TASK)
        except OperationalError as error:
            raise UnavailableError(f"Redis: {error}") from None

    def is_empty(self) -> bool:
        with self._bus.use() as redis:
            return not redis.exists(PREFIX + QUEUE)

    def consume(self, run: Callable[[], None]) -> None:
        """Be a worker, on this thread, for one job at a time.

        A message is acknowledged as its job starts: were it later, Celery would hand a job that
        outlasts its visibility timeout to a second worker.
        """

        @self._app.task(name=TASK, shared=False)  # type: ignore[untyped-decorator]
        def train() -> None:
            run()

        self._app.set_current()  # for this thread, where the pool looks its tasks up
        alone = {"without_gossip": True, "without_heartbeat": True, "without_mingle": True}
        self._app.WorkController(pool="solo", concurrency=1, use_eventloop=False, **alone).start()
