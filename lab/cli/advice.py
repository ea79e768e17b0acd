"""Commands that say what to try next, and try it."""

import re
from typing import Annotated

import typer

from lab import formatting
from lab.cli.output import AsJson, File, Id, note, print_json, print_table, reading, say
from lab.cli.runs import Detach, wait_for
from lab.diagnosis.report import Diagnosis
from lab.errors import Refusal
from lab.experiment import Experiment
from lab.experiment.differences import flattened, side_by_side
from lab.jobs import again, errands
from lab.jobs.machine import Machine
from lab.presets import load_experiment
from lab.recipe import dataset_of
from lab.store import RunSummary, State, Workspace
from lab.store.catalogue import Catalogue, spread

_RATES_SHOWN = 15


def diagnose(
    id: Id,
    number: Annotated[
        int | None, typer.Option("--try", metavar="N", help="Train with finding N's change.")
    ] = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Say what is wrong with a run, and what to try."""
    workspace = Workspace.default()
    diagnosis = Diagnosis.of(workspace.find_run(id))
    started = []
    if number is not None:
        started = [again.try_change(diagnosis, number)]
        if not detach:
            wait_for(started)
    children = Catalogue.of(workspace).children_of(diagnosis.summary)
    if as_json:
        print_json(diagnosis.to_json(children))
    else:
        _print_findings(diagnosis, children)
    if any(run.status.state in (State.FAILED, State.INTERRUPTED) for run in started):
        raise typer.Exit(1)


def _print_findings(diagnosis: Diagnosis, children: list[RunSummary]) -> None:
    for number, finding in enumerate(diagnosis.findings, 1):
        say(f"{number}. {finding.title}\n   {finding.evidence}")
        if finding.change:
            tried = diagnosis.tried(finding, children)
            then = (
                tried.text
                if tried
                else f"Try it: layerlab diagnose {diagnosis.run.id} --try {number}"
            )
            say(f"   {finding.change.label}. {then}")
    if diagnosis.remark:
        say(diagnosis.remark)


def repeat(
    id: Id,
    seeds: Annotated[int | None, typer.Option(metavar="N", help="Default: 5.")] = None,
    folds: Annotated[int | None, typer.Option(metavar="K", help="Cross-validate instead.")] = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Train a run again with other seeds, or on each of K folds, and give the mean."""
    if seeds is not None and folds is not None:
        raise Refusal("give --seeds or --folds, not both.")
    run = Workspace.default().find_run(id)
    if folds is None:
        runs = again.repeat(run, "seeds", 5 if seeds is None else seeds)
    else:
        runs = again.repeat(run, "folds", folds)
    if not detach:
        wait_for(runs)
    summaries = [each.summary() for each in runs]
    result, name = spread(summaries), summaries[0].header.objective.name
    if as_json:
        figures = {"mean": result and result.mean, "deviation": result and result.deviation}
        print_json({"runs": [each.to_json() for each in summaries], **figures})
    else:
        rows = ([each.id, each.state, formatting.score(each.score)] for each in summaries)
        print_table(["id", "state", f">{name}"], rows)
        if result:
            say(f"\nMean {name}: {result}")
    if any(each.state in (State.FAILED, State.INTERRUPTED) for each in summaries):
        raise typer.Exit(1)


def diff(
    a: Annotated[str, typer.Argument(metavar="A", help="A run, a sweep, a file or a preset.")],
    b: Annotated[str, typer.Argument(metavar="B", help="Another.")],
    as_json: AsJson = False,
) -> None:
    """Show the settings that differ between two experiments."""
    one, other = (flattened(_experiment(each)) for each in (a, b))
    rows = side_by_side(one, other)
    if as_json:
        return print_json([{"path": x, "a": one.get(x), "b": other.get(x)} for x, *_ in rows])
    if not rows:
        return say("Their settings are the same.")
    print_table(["setting", a, b], rows)


def _experiment(given: str) -> Experiment:
    try:
        entry = Workspace.default().find(given)
    except Refusal:
        if re.fullmatch(r"(run|sweep)-[\d.]+", given):
            raise
        return load_experiment(given, note)
    return entry.experiment


def find_rate(file: File, as_json: AsJson = False) -> None:
    """Suggest a learning rate, from a short training in which the rate climbs."""
    workspace, experiment = Workspace.default(), load_experiment(file, note)
    with reading() as progress:
        dataset_of(experiment, workspace.cache, progress)
    test = errands.find_rate(workspace, experiment).result()
    if as_json:
        return print_json(test.model_dump())
    rows = [
        (f"{rate:.1e}", f"{loss:.3f}") for rate, loss in zip(test.rates, test.losses, strict=True)
    ]
    print_table([">learning rate", ">loss"], rows[:: 1 + len(rows) // _RATES_SHOWN])
    say(f"\n{test.advice}")


def doctor(as_json: AsJson = False) -> None:
    """Show the devices that training can use, and why no GPU was found."""
    machine = Machine.survey(Workspace.default())
    if as_json:
        return print_json(machine.to_json())
    for label, value in machine.readings.items():
        say(f"{label:<10} {value}")
