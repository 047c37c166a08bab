"""`mien edge`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from mien.cli import options, terminal
from mien.cli.options import needing, server, spare_the_cores, with_settings
from mien.cli.stack import Host
from mien.core.errors import ModelError, SettingsError
from mien.core.settings import EdgeDevice, Settings
from mien.serving.settings import LOOPBACK, ServerSettings

if TYPE_CHECKING:
    from mien.edge.runtime import BundleRuntime

app = typer.Typer(no_args_is_help=True, help="Recognise beside the camera, on an ARM board.")

BundleFolder = Annotated[Path, typer.Option(metavar="DIR", help="From `mien edge compile`.")]


@app.command("compile")
@with_settings
def compile_(
    context: typer.Context,
    target: Annotated[
        Literal["rk3399", "rk3588", "host"],
        typer.Option(case_sensitive=False, help="The board, or this machine."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the bundle.")],
    embedder: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            help="From `mien models list` or `mien jobs download`. Default: the active one.",
        ),
    ] = None,
) -> None:
    """Compile the active models into a bundle for an agent."""
    with needing("compile"):
        from mien.edge.compiler.build import compile_bundle
        from mien.edge.compiler.choice import chosen_models
        from mien.edge.processors import host_target

    models = chosen_models(options.interface(context).shelf, embedder)
    built_for = host_target() if target == "host" else target
    compile_bundle(out, built_for, *models, Settings(**_settings(context)), terminal.with_progress)
    terminal.say(f"Compiled {models[0].name} and {models[1].name} for {built_for} into {out}")


@app.command()
@with_settings
def run(
    context: typer.Context,
    source: Annotated[
        str,
        typer.Argument(
            envvar="MIEN_CAMERA",  # other users can read a command's arguments
            help="An rtsp:// or http:// address, a camera's number, or a file.",
        ),
    ],
    bundle: BundleFolder,
    device: Annotated[EdgeDevice, typer.Option(help="What runs the embedder.")] = "opencl",
    jsonl: Annotated[
        Path | None, typer.Option(metavar="FILE|-", help="Write a line of JSON for each frame.")
    ] = None,
    expression: Annotated[
        bool, typer.Option("--expression", help="Also tell how each face looks.")
    ] = False,
    name: Annotated[
        str | None, typer.Option(help="What the stack calls this camera. Default: the host name.")
    ] = None,
    metrics_port: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=65535, help="Serve metrics there.")
    ] = None,
    host: Host = LOOPBACK,
) -> None:
    """Tell who appears. With --server, use a stack's gallery and send it the events."""
    with needing("edge"):
        from mien.cli.analysis_run import AnalysisRun, Outputs
        from mien.edge.agent import Agent
        from mien.edge.link import Upstream
        from mien.serving.exporter import Exporter

    if "device" in context.obj:
        raise SettingsError("the agent's --device goes after `edge run`")
    spare_the_cores()
    if metrics_port:
        exporter = Exporter(ServerSettings(host=host, metrics_port=metrics_port), {})
        context.call_on_close(exporter.shutdown)
    upstream = Upstream(address, name) if (address := server(context)) else None
    settings = _settings(context) | {"database": options.database(context)}
    with needing("edge"):
        agent = Agent(bundle, device, upstream, **settings)
    with closing(agent):
        _say_device(agent.runtime)
        outputs = Outputs(jsonl, expression=expression, summary=Path(source).exists())
        raise typer.Exit(AnalysisRun(agent, outputs).run([source]))


@app.command()
def bench(bundle: BundleFolder) -> None:
    """Time each model on each device of this machine, and recommend a --device."""
    with needing("edge"):
        from mien.edge.bundle import Bundle, Role
        from mien.edge.placement import recommended, seconds_for
        from mien.edge.runtime import BundleRuntime

    runtime = BundleRuntime(Bundle(bundle), "cpu")
    roles = runtime.bundle.manifest.networks.values()
    seconds: dict[EdgeDevice, dict[Role, float]] = {
        "cpu": {role: seconds_for(runtime, role, "cpu") for role in roles}
    }
    try:
        timed = terminal.with_progress(roles, len(roles))
        seconds["opencl"] = {role: seconds_for(runtime, role, "opencl") for role in timed}
    except ModelError as error:
        terminal.warn(error)
    rows = [(role, *(f"{each[role] * 1e3:.2f} ms" for each in seconds.values())) for role in roles]
    terminal.table(["model", *map(runtime.name_of, seconds)], rows)
    device, reason = recommended(
        {device: each[Role.EMBEDDER] for device, each in seconds.items()},
        is_gpu="opencl" in seconds and runtime.opencl.is_gpu,
    )
    terminal.say(f"Use --device {device}: {reason}.")


def _settings(context: typer.Context) -> dict[str, Any]:
    return {name: value for name, value in context.obj.items() if name != "server"}


def _say_device(runtime: "BundleRuntime") -> None:
    terminal.note(
        f"The bundle gives its known outputs. Embedding on {runtime.name_of(runtime.device)}"
    )
    if runtime.device == "opencl" and not runtime.opencl.is_gpu:
        terminal.warn("that device is not a GPU; check the driver, or use --device cpu")
