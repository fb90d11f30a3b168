"""The commands and their options."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import neurodev
from neurodev.cli import printing
from neurodev.cli.progress import ProgressDisplay
from neurodev.config import parse_assignments

INTERRUPTED = 130

app = typer.Typer(
    help="Evolve neural networks that change during their lives.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _count(text: str) -> int:
    """A whole number, also as 1e5 or 100_000."""
    try:
        if float(text).is_integer():
            return int(float(text))
    except ValueError:
        pass
    raise typer.BadParameter(f"'{text}' is not a whole number such as 100000 or 1e5.")


def _name(description: str) -> Any:
    return typer.Option(metavar="NAME", help=description)


Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")]
Budget = Annotated[
    int | None,
    typer.Option(parser=_count, metavar="EVALUATIONS", help="The most to spend in the whole run."),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="SECTION.KEY=VALUE", help="A setting; see `neurodev describe`."),
]
Workers = Annotated[
    int | None, typer.Option(help="Threads; by default all cores. Never changes a result.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")]


@app.command()
def run(
    encoding: Annotated[str | None, _name("See `neurodev list encoding`.")] = None,
    task: Annotated[str | None, _name("See `neurodev list task`.")] = None,
    plasticity: Annotated[str | None, _name("RULE[+RULE...] or none; else the encoding's.")] = None,
    search: Annotated[str | None, _name("By default, the encoding's.")] = None,
    seed: Annotated[int | None, typer.Option(help="By default 0. Same seed, same bits.")] = None,
    budget: Budget = None,
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="Spend the whole budget even after a solution.")
    ] = False,
    assignments: Assignments = None,
    config: Annotated[Path | None, typer.Option(help="A TOML file of settings.")] = None,
    workers: Workers = None,
    out: Annotated[Path | None, typer.Option(help="A new folder; by default in runs/.")] = None,
    as_json: Json = False,
) -> None:
    """Evolve networks for a task, and save the run."""
    evolve = partial(
        neurodev.run,
        encoding,
        task,
        plasticity=plasticity,
        search=search,
        seed=seed,
        budget=budget,
        keep_going=keep_going or None,
        settings=parse_assignments(assignments or ()),
        config=config,
        workers=workers,
        out=out,
    )
    _watch(evolve, as_json)


@app.command()
def resume(
    folder: Folder, budget: Budget = None, workers: Workers = None, as_json: Json = False
) -> None:
    """Continue a run that was interrupted, or give it a larger budget."""
    _watch(partial(neurodev.resume, folder, budget=budget, workers=workers), as_json)


def _watch(evolve: Callable[..., neurodev.RunResult], as_json: bool) -> None:
    try:
        with ProgressDisplay(quiet_stdout=as_json) as display:
            result = evolve(listener=display)
    except neurodev.Interrupted as interruption:
        result = interruption.result
    printing.show(result, printing.run_text, as_json)
    if result.stop_reason == "interrupted":
        raise typer.Exit(INTERRUPTED)
    if result.stop_reason == "non-finite":
        raise neurodev.NeurodevError(
            "Every recent evaluation gave NaN or infinity. Check the task's and rules' arithmetic."
        )


@app.command()
def replay(
    folder: Folder,
    seed: Annotated[
        int | None, typer.Option(help="Fresh lifetimes, not the recorded ones.")
    ] = None,
    freeze: Annotated[bool, typer.Option("--freeze", help="No plasticity at all.")] = False,
    freeze_at: Annotated[
        int | None, typer.Option(parser=_count, metavar="STEP", help="No plasticity from here on.")
    ] = None,
    assignments: Assignments = None,
    trace: Annotated[Path | None, typer.Option(help="A CSV file for one row a step.")] = None,
    as_json: Json = False,
) -> None:
    """Evaluate a run's champion again, as it was or under changed conditions."""
    settings = parse_assignments(assignments or ())
    result = neurodev.replay(
        folder, seed=seed, freeze=freeze, freeze_at=freeze_at, settings=settings, trace=trace
    )
    if result.changed_components:
        printing.warn(
            f"The code of {', '.join(result.changed_components)} has changed since the run."
        )
    printing.show(result, printing.replay_text, as_json)


@app.command("list")
def list_components(
    kind: Annotated[
        str | None, typer.Argument(help="encoding, plasticity, task or search.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the installed components."""
    catalogue = neurodev.list_components(kind)
    for problem in catalogue.problems:
        printing.warn(problem)
    printing.show(catalogue, printing.catalogue_text, as_json)


@app.command()
def describe(
    name: Annotated[str, typer.Argument(help="A component's name, or `engine`.")],
    as_json: Json = False,
) -> None:
    """Show what a component does, with its settings and presets."""
    printing.show(neurodev.describe(name), printing.description_text, as_json)


plugin = typer.Typer(help="Write and check your own components.", no_args_is_help=True)
app.add_typer(plugin, name="plugin")


@plugin.command("new")
def new_plugin(
    name: Annotated[str, typer.Argument(help="Of the new folder, and of its component.")],
    kind: Annotated[str, typer.Option(help="synaptic, structural, task, encoding or search.")],
    as_json: Json = False,
) -> None:
    """Write an installable package with one working component and its tests."""
    printing.show(neurodev.new_plugin(name, kind), printing.scaffold_text, as_json)


@plugin.command("check")
def check_plugin(
    name: Annotated[str, typer.Argument(help="An installed component.")], as_json: Json = False
) -> None:
    """Check that a component keeps its contract, and say how fast a path it gets."""
    conformance = neurodev.check_plugin(name)
    printing.show(conformance, printing.conformance_text, as_json)
    if not conformance.passed:
        raise typer.Exit(1)
