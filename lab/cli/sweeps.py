"""Commands that search, narrow a search, and check its winner."""

from typing import Annotated

import typer

from lab.cli.output import AsJson, File, Id, note, print_json, reading
from lab.cli.runs import Cluster, Detach, attend, wait_for
from lab.cli.summaries import print_confirmation, print_space
from lab.errors import Refusal
from lab.experiment.editing import space_of, with_space
from lab.jobs import refining
from lab.jobs.queue import recipe_in, submit_sweep
from lab.presets import load_experiment
from lab.store import Sweep, Workspace
from lab.sweeps import narrowing
from lab.sweeps.confirmation import Confirmation
from lab.sweeps.proposals import suggested_space

Trials = Annotated[int, typer.Option(metavar="N", help="How many trials the round has.")]


def sweep(
    file: File,
    suggest: Annotated[
        bool, typer.Option("--suggest", help="Search the settings that usually matter most.")
    ] = False,
    cluster: Cluster = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Search the settings under `sweep:`, with a worker per core, or on a Dask cluster."""
    workspace, experiment = Workspace.default(), load_experiment(file, note)
    with reading() as progress:
        if suggest:
            card = recipe_in(workspace, experiment, progress).dataset.card
            experiment = with_space(experiment, suggested_space(experiment, card))
            print_space(space_of(experiment))
        entry = submit_sweep(workspace, experiment, progress, cluster)
    attend(entry, detach, as_json)


def _sweep(id: str) -> Sweep:
    if not isinstance(entry := Workspace.default().find(id), Sweep):
        raise Refusal(f"{id} is a run, and this is for sweeps.")
    return entry


def _another_round(
    id: str, trials: int, next_round: narrowing.NextRound, detach: bool, as_json: bool
) -> None:
    refining.resume_sweep(entry := _sweep(id), trials, next_round)
    print_space(entry.rounds()[-1])
    attend(entry, detach, as_json)


def narrow(
    id: Id, trials: Trials = refining.ROUND_TRIALS, detach: Detach = False, as_json: AsJson = False
) -> None:
    """Give a sweep another round, in ranges narrowed round its best trials."""
    _another_round(id, trials, narrowing.round_the_best, detach, as_json)


def widen(
    id: Id, trials: Trials = refining.ROUND_TRIALS, detach: Detach = False, as_json: AsJson = False
) -> None:
    """Give a sweep another round, reaching past each edge that its best trial lies at."""
    _another_round(id, trials, narrowing.past_the_edges, detach, as_json)


def confirm(
    id: Id,
    top: Annotated[int, typer.Option(metavar="N", help="How many trials.")] = refining.TOP,
    seeds: Annotated[int, typer.Option(metavar="N", help="Runs of each.")] = refining.SEEDS,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Retrain a sweep's best trials and its start on fresh seeds, and say if the win is real."""
    runs = refining.confirm(entry := _sweep(id), top, seeds)
    if detach:
        note(f"Follow it with: layerlab show {id}")
    else:
        wait_for(runs)
    if confirmation := Confirmation.of(entry):
        print_json(confirmation.to_json()) if as_json else print_confirmation(confirmation)
