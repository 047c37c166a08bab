"""Jobs, reports and examples, to and from their messages."""

from datetime import UTC

import numpy as np

from mien.core.errors import RequestError
from mien.core.expressions import LABELS
from mien.evaluation.expression_labels import CONTEMPT, label_named, split_named
from mien.evaluation.expression_layouts import NO_VOTES, Example
from mien.evaluation.report import Confusion, Plot, Report
from mien.serving.pictures import decode_photo, encode_photo
from mien.serving.wire import optional
from mien.training.jobs.records import Job, JobState
from mien.v1 import training_pb2

_STATE_NUMBERS = {state: training_pb2.Job.State.Value(f"STATE_{state.name}") for state in JobState}
_STATES = {number: state for state, number in _STATE_NUMBERS.items()}
_PLAIN = "id", "recipe", "data", "epochs", "epochs_done", "attempts"
_OPTIONAL = "score", "error", "model"


def encode_job(job: Job) -> training_pb2.Job:
    message = training_pb2.Job(
        **{name: getattr(job, name) for name in (*_PLAIN, *_OPTIONAL)},
        state=_STATE_NUMBERS[job.state],
        report=encode_report(job.report) if job.report else None,
    )
    message.submitted_at.FromDatetime(job.submitted_at)
    return message


def decode_job(message: training_pb2.Job) -> Job:
    return Job(
        **{name: getattr(message, name) for name in _PLAIN},
        **{name: optional(message, name) for name in _OPTIONAL},
        state=_STATES[message.state],
        submitted_at=message.submitted_at.ToDatetime(UTC),
        report=decode_report(message.model, message.report) if message.HasField("report") else None,
    )


def encode_report(report: Report) -> training_pb2.Report:
    message = training_pb2.Report()
    for name, value in report.figures.items():
        message.figures.add(name=name, value=value)
    for plot in report.plots:
        if isinstance(plot, Confusion):
            message.confusions.add(classes=plot.classes, counts=plot.counts.ravel().tolist())
            continue
        added = message.plots.add(
            name=plot.name, x_label=plot.x_label, y_label=plot.y_label, log_x=plot.log_x
        )
        for label, (x, y) in plot.curves.items():
            added.curves.add(label=label, x=x.tolist(), y=y.tolist())
    return message


def decode_report(name: str, message: training_pb2.Report) -> Report:
    counted = [(each.name, each.value) for each in message.figures]
    figures = {name: int(value) if value.is_integer() else value for name, value in counted}
    plots: list[Plot | Confusion] = [
        Confusion(each.classes[:], np.reshape(each.counts[:], (len(each.classes), -1)))
        for each in message.confusions
    ]
    for plot in message.plots:
        curves = {each.label: (np.array(each.x[:]), np.array(each.y[:])) for each in plot.curves}
        plots.append(Plot(plot.name, plot.x_label, plot.y_label, curves, plot.log_x))
    return Report(name, figures, plots)


def encode_example(example: Example) -> training_pb2.Example:
    assert example.split is not None
    return training_pb2.Example(
        photo=encode_photo(example.photo),
        label=LABELS[example.label],
        split=example.split.name,
        votes=example.votes,
    )


def decode_example(message: training_pb2.Example) -> Example:
    label, split = label_named(message.label), split_named(message.split)
    if label is None or label == CONTEMPT:
        raise RequestError(f"`label` is one of {', '.join(LABELS)}")
    if split is None:
        raise RequestError("`split` is training, validation or test")
    try:
        votes = tuple(message.votes) or NO_VOTES
        return Example(decode_photo(message.photo), label, split, votes=votes)
    except ValueError as error:
        raise RequestError(str(error)) from None
