"""`mien eval`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from mien.cli import terminal
from mien.cli.options import Json, engine, needing, with_settings
from mien.cli.reports import REPORTS, Out, publish

if TYPE_CHECKING:
    from mien.evaluation.folders import PhotosByPerson
    from mien.evaluation.subjects import SubjectEmbedder
    from mien.pipeline import Mien

app = typer.Typer(
    help="Measure Mien on a data set. Your people are not used.", no_args_is_help=True
)

Dataset = Annotated[Path, typer.Argument(exists=True, file_okay=False, help="The set's folder.")]


@app.command()
@with_settings
def lfw(
    context: typer.Context, dataset: Dataset, out: Out = REPORTS, as_json: Json = False
) -> None:
    """Verification on LFW's ten folds."""
    from mien.evaluation.pairs import evaluate_pairs, read_lfw

    publish(evaluate_pairs("lfw", read_lfw(dataset), _subjects(context)), out, as_json)


@app.command()
@with_settings
def cfp(
    context: typer.Context,
    dataset: Dataset,
    unseen: Annotated[
        bool, typer.Option("--unseen", help="Only people 401 to 500, whom no shipped weights saw.")
    ] = False,
    out: Out = REPORTS,
    as_json: Json = False,
) -> None:
    """Verification on CFP's ten folds, frontal-frontal and frontal-profile."""
    from mien.evaluation.pairs import evaluate_pairs, read_cfp

    publish(
        evaluate_pairs("cfp", read_cfp(dataset, unseen=unseen), _subjects(context)), out, as_json
    )


@app.command("side-views")
@with_settings
def side_views(
    context: typer.Context, dataset: Dataset, out: Out = REPORTS, as_json: Json = False
) -> None:
    """Enrol CFP's people 401 to 500 from one frontal photo each, and name their profiles."""
    from mien.evaluation.side_views import evaluate_side_views

    publish(evaluate_side_views(dataset, _scratch(context), terminal.with_progress), out, as_json)


@app.command()
@with_settings
def fddb(
    context: typer.Context, dataset: Dataset, out: Out = REPORTS, as_json: Json = False
) -> None:
    """Detection on the FDDB folds that are present."""
    from mien.evaluation.fddb import evaluate_fddb

    report = evaluate_fddb(dataset, _subjects(context).detector, terminal.with_progress)
    publish(report, out, as_json)


@app.command()
@with_settings
def tracking(
    context: typer.Context, dataset: Dataset, out: Out = REPORTS, as_json: Json = False
) -> None:
    """Tracking: videos, each with a NAME.txt of boxes as OTB or MOTChallenge has them."""
    with needing("eval"):
        from mien.evaluation.tracking import evaluate_tracking

    publish(evaluate_tracking(dataset, _scratch(context), terminal.with_progress), out, as_json)


@app.command()
@with_settings
def calibrate(
    context: typer.Context, dataset: Dataset, out: Out = REPORTS, as_json: Json = False
) -> None:
    """Fit the threshold's curve on one half of a folder of people."""
    from mien.evaluation import calibration

    publish(calibration.calibrate(_halves(dataset)[0], _subjects(context)), out, as_json)


@app.command()
@with_settings
def strangers(
    context: typer.Context,
    dataset: Dataset,
    enrolled: Annotated[int, typer.Option(metavar="N", help="How many people to enrol.")] = 1000,
    out: Out = REPORTS,
    as_json: Json = False,
) -> None:
    """Enrol people from the other half, one photo each, and count right and wrong names."""
    from mien.evaluation.open_set import evaluate_search

    people = _halves(dataset)[1]
    report = evaluate_search(people, enrolled, _scratch(context), terminal.with_progress)
    publish(report, out, as_json)


@app.command()
@with_settings
def fer2013(
    context: typer.Context,
    dataset: Annotated[Path, typer.Argument(exists=True, help="fer2013.csv, or a set's folder.")],
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the active one.")
    ] = None,
    validation: Annotated[
        bool, typer.Option("--validation", help="Score PublicTest, and not PrivateTest.")
    ] = False,
    out: Out = REPORTS,
    as_json: Json = False,
) -> None:
    """Expression on the test split of FER2013, or of any set that `mien train` reads."""
    from mien.evaluation.expression import evaluate_expressions
    from mien.evaluation.expression_sets import read_split
    from mien.evaluation.splits import Split

    split = Split.VALIDATION if validation else Split.TEST
    mien = engine(context)
    chosen = mien.shelf.model(model or mien.shelf.active_name())
    examples = read_split(dataset, split)
    publish(evaluate_expressions(examples, chosen, mien, terminal.with_progress), out, as_json)


def _halves(dataset: Path) -> "tuple[PhotosByPerson, PhotosByPerson]":
    from mien.evaluation.folders import people_in
    from mien.evaluation.open_set import halves

    return halves(people_in(dataset))


def _scratch(context: typer.Context) -> "Mien":
    """An empty gallery, with the embedder that is active in the user's."""
    from mien.models.trained import AddedEmbedder, Kind

    shelf = engine(context).shelf
    mien = engine(context, scratch=context.with_resource(TemporaryDirectory()))
    if isinstance(own := shelf.embedder(name := shelf.active_name(Kind.EMBEDDER)), AddedEmbedder):
        mien.shelf.activate(mien.shelf.add(own.card, own.onnx))
        terminal.note(f"Measuring with {name}")
    return mien


def _subjects(context: typer.Context) -> "SubjectEmbedder":
    """Every photo of these sets holds a face, so the detector reports faint ones too."""
    from mien.detection.search import FAINT_SCORE
    from mien.evaluation.subjects import SubjectEmbedder

    mien = _scratch(context)
    return SubjectEmbedder(mien.detector(FAINT_SCORE), mien.stages.embedder, terminal.with_progress)
