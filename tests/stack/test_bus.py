"""The bus's promises, on a real Redis."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mien.bus import leases, links, workers
from mien.bus.connection import Bus, key
from mien.bus.leases import Lease
from mien.bus.monitoring import DEAD_LETTERS
from mien.bus.queues import Queue, queue_key
from mien.core.errors import DeadlineError, MediaError, RequestError, UnavailableError
from mien.embedding.service import EmbeddingService
from mien.serving.calls import Call
from mien.serving.methods import methods_of
from mien.v1.bus_pb2 import Parcel
from mien.v1.embedding_pb2 import EmbedRequest, EmbedResponse
from tests.servers import Redis, eventually

REQUEST = EmbedRequest(crops=[b"face" * 9408])
KEY = queue_key("embedding")


@pytest.fixture
def own():
    with Redis() as server:
        yield server


@pytest.fixture
def bus(own):
    return Bus(own.url)


@pytest.fixture
def worker(bus, embedder, monkeypatch):
    monkeypatch.setattr(workers, "RECLAIM_MS", 100)
    made = workers.Worker(
        bus, "embedding", "me", methods_of(EmbeddingService(lambda _: embedder), "Embedding")
    )
    made.step()  # makes the group
    return made


@pytest.fixture
def ask(bus, own):
    def start(request=REQUEST):
        before = own.client.xlen(KEY)
        answer = pool.submit(
            Queue(bus, "embedding").ask, "Embed", [request], EmbedResponse, Call(20)
        )
        eventually(lambda: own.client.xlen(KEY) > before)
        return answer

    with ThreadPoolExecutor() as pool:
        yield start


def work_until(worker, answer):
    eventually(lambda: answer.done() or worker.step())


def test_a_dead_workers_entry_is_reclaimed(own, worker, ask):
    answer = ask()
    assert own.client.xreadgroup(workers.GROUP, "doomed", {KEY: ">"})
    work_until(worker, answer)
    assert len(answer.result()[0].vectors[0].values) == 128
    assert own.client.xlen(KEY) == own.client.xpending(KEY, workers.GROUP)["pending"] == 0


def test_an_entry_that_keeps_killing_workers_is_given_up_without_its_face(own, worker, ask):
    answer = ask()
    own.client.xreadgroup(workers.GROUP, "first", {KEY: ">"})
    for victim in ("second", "third"):
        own.client.xautoclaim(KEY, workers.GROUP, victim, 0)
    work_until(worker, answer)
    with pytest.raises(UnavailableError, match="3 embedding workers died"):
        answer.result()
    assert own.client.xlen(DEAD_LETTERS) == 1
    assert "face" not in str(own.client.xrange(DEAD_LETTERS))


def test_poison_blocks_nothing_behind_it(own, worker, ask):
    own.client.xadd(KEY, {"what": "ever"})
    own.client.xadd(KEY, {"method": "Embed", "sent": 0, "request": b"\xff"})
    bad, good = ask(EmbedRequest(crops=[b"short"])), ask()
    work_until(worker, good)
    assert good.result()[0].vectors
    assert isinstance(bad.exception(), RequestError)
    assert (own.client.xlen(DEAD_LETTERS), own.client.xlen(KEY)) == (3, 0)


def test_a_running_stack_passes_over_poison(client, redis, media):
    for service in ("embedding", "verification"):
        redis.client.xadd(queue_key(service), {"method": b"\xff"})
    assert client.analyze_photo(media / "grace.jpg").names == ["Grace"]
    assert redis.client.xlen(DEAD_LETTERS) >= 2


def test_an_asker_that_gives_up_takes_its_crops_away(own, bus):
    with pytest.raises(DeadlineError):
        Queue(bus, "embedding").ask("Embed", [REQUEST], EmbedResponse, Call(0.1))
    assert own.client.xlen(KEY) == 0


def test_work_from_before_any_worker_is_done(own, bus, ask, request):
    answer = ask()
    work_until(request.getfixturevalue("worker"), answer)
    assert answer.result()


def test_a_slow_reader_holds_the_writer_back_and_loses_nothing(own, bus):
    def parcels():
        yield from (Parcel(epoch=number) for number in range(30))
        raise MediaError("cut short")

    links.create(bus, "s")
    threading.Thread(target=links.Link(bus, "s", links.TRACKS).send, args=[parcels()]).start()
    received = links.Link(bus, "s", links.TRACKS).receive()
    for number in range(30):
        assert next(received).epoch == number
        time.sleep(0.01)
        assert own.client.xlen(key("session", "s", links.TRACKS)) <= links.WINDOW + 1
    with pytest.raises(MediaError, match="cut short"):
        next(received)


def test_neither_end_goes_on_when_the_streams_are_gone(own, bus):
    links.create(bus, "s")
    assert 0 < own.client.ttl(key("session", "s", links.TRACKS)) <= links.LEASE_SECONDS
    threading.Timer(0.1, links.delete, [bus, "s"]).start()
    with pytest.raises(UnavailableError):
        next(links.Link(bus, "s", links.TRACKS).receive())
    with pytest.raises(UnavailableError):
        links.Link(bus, "s", links.TRACKS).send([Parcel()])
    assert own.client.keys() == []


@pytest.mark.parametrize(
    ("entry", "parcel"), [("1-0", b"\xff"), ("2-0", b"")], ids=["garbage", "a hole"]
)
def test_a_damaged_stream_fails_its_session(own, bus, entry, parcel):
    links.create(bus, "s")
    own.client.xadd(key("session", "s", links.TRACKS), {"parcel": parcel, "sent": 0}, entry)
    with pytest.raises(UnavailableError, match="damaged"):
        next(links.Link(bus, "s", links.TRACKS).receive())
    assert own.client.xlen(DEAD_LETTERS) == 1


def test_a_redis_that_comes_back_saving_to_disk_is_refused(own, bus):
    bus.check()
    own.client.config_set("save", "900 1")
    own.client.client_kill_filter(_type="normal")
    with pytest.raises(UnavailableError, match="faces to its disk"):
        links.create(bus, "s")
    own.client.config_set("save", "")


def test_a_lease_has_one_holder_until_it_lapses(bus, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 0.3)
    first, second = Lease(bus, "camera", 1), Lease(bus, "camera", 1)
    assert (first.take(), second.take(), first.renew()) == (True, False, True)
    eventually(second.take)
    assert not first.renew()
    first.release()
    assert second.renew()
