"""Training jobs, on real workers and a real Redis."""

import json
import shutil

import grpc
import psutil
import pytest
from google.protobuf.empty_pb2 import Empty

from mien.bus.connection import Bus
from mien.core.errors import (
    DatasetError,
    JobError,
    SettingsError,
    UnknownJobError,
)
from mien.pipeline import Mien
from mien.shelf.runs import runs_in
from mien.training.client import JobState, TrainingClient
from mien.training.jobs.broker import Broker
from mien.training.run import train
from mien.v1.media_pb2 import Image
from mien.v1.training_pb2 import Example, Plan, UploadRequest
from mien.v1.training_pb2_grpc import TrainingStub
from mien.v1.verification_pb2_grpc import VerificationStub
from tests.servers import Redis, Service, Stack, eventually

ENDLESS = {"epochs": 100_000, "stem_stride": 2}


@pytest.fixture
def trainer(stack):
    with TrainingClient(stack.address, **stack.credentials) as client:
        yield client


def attempts_of(worker):
    return psutil.Process(worker.process.pid).children()


def until(client, job, condition):
    return next(filter(condition, client.follow(job.id)))


def test_a_job_outlives_redis_and_its_worker_and_its_model_is_served(
    cli, labelled, media, tmp_path
):
    def label():
        return client.analyze_photo(media / "eileen.jpg", expression=True).faces[0].expression.label

    with Redis() as redis:
        shared = {"MIEN_REDIS": redis.url, "MIEN_DATA": tmp_path / "stack", "log": tmp_path / "log"}
        with (
            Stack("--replicas", "worker=0", **shared) as stack,
            TrainingClient(stack.address) as client,
        ):
            job = client.submit("head", labelled, options={"epochs": 14, "batch_size": 4})
            eventually(lambda: redis.client.keys("mien:celery:training"))
            redis.kill()
            redis.start()
            with Service("worker", **shared) as first, Service("worker", **shared) as second:
                before = until(client, job, lambda now: now.epochs_done >= 2)
                broker = Broker(Bus(redis.url))
                broker.call_worker()  # as Celery does with a job that outlasts its timeout
                eventually(broker.is_empty)
                (busy,) = filter(attempts_of, (first, second))
                (process,) = attempts_of(busy)
                busy.kill()
                eventually(lambda: not process.is_running() or process.status() == "zombie", 3)
                *later, job = client.follow(job.id)
                eventually(lambda: not any(tmp_path.glob("stack/runs/*/*")))

            assert (job.state, job.attempts, job.model) == (JobState.SUCCEEDED, 2, "expression-1")
            assert min(each.epochs_done for each in later) >= int(before.epochs_done)
            server = "--server", stack.address
            assert json.loads(cli("jobs", "watch", "1", "--json", *server).stdout)["accuracy"] == 1
            assert len(list(tmp_path.glob("reports/expression-1-*.png"))) == 2
            assert label() == "happy"
            cli("models", "activate", job.model, *server)
            eventually(lambda: label() == "fear", 3)
            assert [each.active for each in client.shelf.listing()] == [True, False, True]
            assert client.shelf.roll_back() == "expression-0"

            cli("jobs", "download", "1", "mine.onnx", *server)
            assert "exists" in cli("jobs", "download", "1", "mine.onnx", *server, status=1).stderr
            with pytest.raises(JobError, match="already succeeded"):
                client.cancel(job.id)
    assert "Traceback" not in shared["log"].read_text()
    cli("models", "add", "mine.onnx")
    assert json.loads(cli("models", "list", "--json").stdout)[-1]["options"]["epochs"] == 14


def test_a_stopped_worker_gives_its_job_back_and_a_cancelled_job_stops(
    cli, stack, trainer, labelled, monkeypatch
):
    monkeypatch.setenv("MIEN_TOKEN", stack.credentials["token"])
    server = "--server", stack.address
    running = trainer.submit("m-densenet", labelled, options=ENDLESS)
    waiting = int(cli("train", "head", labelled, "--detach", *server).stdout)
    until(trainer, running, lambda now: now.attempts)
    assert trainer.cancel(waiting).attempts == 0

    stack.children()["worker"].terminate()
    until(trainer, running, lambda now: now.attempts == 2 and now.epochs_done)
    cli("jobs", "cancel", str(running.id), *server)
    eventually(lambda: not stack.children()["worker"].children(), 5)
    assert "was cancelled" in cli("jobs", "watch", str(running.id), *server, status=1).stderr
    *_, first, second = json.loads(cli("jobs", "list", "--json", *server).stdout)
    assert (first["state"], second["state"], second["attempts"]) == ("cancelled", "cancelled", 0)
    with pytest.raises(JobError, match="no model"):
        trainer.download(running.id)


def test_footage_reaches_a_job_and_a_failure_gives_its_reason(trainer, labelled, media):
    footage = [media / "crossing.mp4"] * 5 + [media / "grace.jpg"]
    wild = {"learning_rate": 10, "distance": "coral", "distance_weight": 2**32, "batch_size": 4}
    job = trainer.submit("adapt", labelled, target=footage, options=wild)
    *_, job = trainer.follow(job.id)
    assert (job.state, job.attempts) == (JobState.FAILED, 1)
    assert "diverged" in job.error


def test_a_job_fits_a_siamese_network_to_the_gallery(
    client, trainer, channel, thirty, media, cli, tmp_path
):
    def served():
        return VerificationStub(channel).DescribeGallery(Empty()).model

    with pytest.raises(DatasetError, match="30 people"):
        trainer.submit("siamese")
    client.enroll_folder(thirty)
    *_, job = trainer.follow(trainer.submit("siamese", options={"epochs": 1, "batch_size": 8}).id)
    assert (job.error, job.data, job.report.figures["beats_active_model"]) == (
        None,
        "the gallery",
        0,
    )
    assert client.models_fitted_to("Grace") == [job.model]

    shipped = client.verify_person("Grace", media / "grace.jpg").threshold
    client.shelf.activate(job.model)
    eventually(lambda: served().startswith(job.model))
    assert client.verify_person("Grace", media / "grace.jpg").threshold >= shipped
    assert client.analyze_photo(media / "grace.jpg").names == ["Grace"]
    (tmp_path / "own.onnx").write_bytes(trainer.download(job.id))
    assert "embedder-1" in cli("models", "add", "own.onnx").stderr
    client.shelf.roll_back()
    eventually(lambda: served().startswith("sface"))
    client.shelf.remove(job.model)
    assert client.models_fitted_to("Grace") == []


def test_forgetting_through_a_stack_deletes_an_interrupted_local_run(client, stack, thirty):
    def interrupt(step):
        raise KeyboardInterrupt

    client.enroll_folder(thirty)
    with Mien(database=stack.variables["MIEN_DATABASE"]) as local:
        runs = runs_in(local.settings.data)
        with pytest.raises(KeyboardInterrupt):
            train(local, "siamese", on_step=interrupt)
    (interrupted,) = runs.glob("gallery-*")
    client.forget("Grace")
    eventually(lambda: not interrupted.exists())


def test_a_job_learns_from_an_uploaded_folder_of_people(trainer, thirty):
    options = {"epochs": 5, "batch_size": 14, "net": "resnet18", "width": 16}
    *_, job = trainer.follow(trainer.submit("joint", thirty, options=options).id)
    assert (job.error, job.report.figures["people"]) == (None, 6)
    assert job.data.endswith("60 faces")
    trainer.shelf.remove(job.model)


def test_mistakes_are_refused_before_a_job_is_queued(trainer, labelled, media):
    before = trainer.jobs()
    for arguments, more, error, words in [
        (("resnet", labelled), {}, SettingsError, "one of head"),
        (("head", labelled), {"options": {"epochs": 0}}, SettingsError, "from 1"),
        (("adapt", labelled), {}, SettingsError, "--target"),
        (("head", media), {}, DatasetError, "too few"),
        (("sge", labelled), {"target": [media / "grace.jpg"]}, DatasetError, "1 clear faces"),
    ]:
        with pytest.raises(error, match=words):
            trainer.submit(*arguments, **more)
    assert trainer.jobs() == before
    with pytest.raises(UnknownJobError):
        trainer.cancel(2**40)


def test_an_unreadable_photo_is_left_out_of_a_job(trainer, labelled, tmp_path, caplog):
    damaged = shutil.copytree(labelled, tmp_path / "damaged")
    (damaged / "val/FEAR/1.JPG").write_bytes(b"text")
    assert trainer.cancel(trainer.submit("head", damaged).id).data == "damaged, 31 faces"
    assert "FEAR/1.JPG: not a photo" in caplog.text


def test_an_upload_is_whole_or_absent_and_serves_several_jobs_only_if_kept(channel, trainer, media):
    training, photo = TrainingStub(channel), Image(file=(media / "grace.jpg").read_bytes())
    parts = [
        UploadRequest(example=Example(photo=photo, label=label, split=split))
        for label in ("Joy", "sad")
        for split in ("train", "val", "test")
    ]
    parts.append(UploadRequest(end="mine"))
    unlabelled = UploadRequest(example=Example(photo=photo, label="bored"))
    unreadable = UploadRequest(example=Example(photo=Image(file=b"a"), label="sad", split="val"))
    for sent, words in (
        (parts[:-1], "then `end`"),
        (parts[-1:], "examples"),
        ([unlabelled], "label"),
        ([unreadable], "not a photo"),
    ):
        with pytest.raises(grpc.RpcError, match=words):
            training.Upload(iter(sent))

    plan = Plan(recipe="head", upload=training.Upload(iter(parts)).id)
    with pytest.raises(grpc.RpcError, match="not the kind"):
        training.Submit(Plan(recipe="arcface", upload=plan.upload))
    for plan.keep_upload in (True, False):
        job = training.Submit(plan)
        assert (job.data, trainer.cancel(job.id).state) == ("mine, 6 faces", JobState.CANCELLED)
    for gone in (plan.upload, plan.upload - 1, 2**60):
        assert (
            training.Submit.future(Plan(recipe="head", upload=gone)).code()
            == grpc.StatusCode.NOT_FOUND
        )
