"""Commands that start, follow and manage runs and sweeps."""

from collections.abc import Sequence
from typing import Annotated

import typer

from lab import formatting
from lab.cli.output import (
    AsJson,
    File,
    Id,
    complain,
    note,
    print_json,
    print_table,
    progress_bar,
    reading,
    say,
)
from lab.cli.summaries import print_entry, print_remarks
from lab.data.concerns import empty_parts
from lab.diagnosis.report import Diagnosis
from lab.errors import Refusal
from lab.jobs import again, refining
from lab.jobs.queue import follow, submit_run
from lab.jobs.shutdown import shut_down
from lab.presets import load_experiment
from lab.recipe import dataset_of
from lab.store import Run, RunSummary, State, Sweep, SweepSummary, Workspace
from lab.store.catalogue import Catalogue
from lab.store.table import runs_csv
from lab.sweeps.board import Board
from lab.sweeps.tables import trials_csv

Detach = Annotated[bool, typer.Option("--detach", help="Return at once; the work goes on.")]
Cluster = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help="Run a sweep's trials on the workers of this Dask scheduler."
    ),
]


def train(file: File, detach: Detach = False, as_json: AsJson = False) -> None:
    """Train an experiment in the background, and show its progress."""
    with reading() as progress:
        run = submit_run(Workspace.default(), load_experiment(file, note), progress)
    dataset = dataset_of(run.experiment, run.workspace.cache)
    examples = dataset.examples
    for line in examples.notes + empty_parts(dataset):
        note(f"Warning: {line}")
    if examples.skipped:
        first = ": ".join(map(str, examples.skipped[0].values()))
        note(f"Skipped {first}.")
        if more := len(examples.skipped) - 1:
            note(f"{more:,} more files or rows were skipped: `layerlab data` lists them.")
    attend(run, detach, as_json)


def resume(
    id: Id,
    epochs: Annotated[
        int | None, typer.Option(metavar="N", help="Train exactly this many more epochs.")
    ] = None,
    trials: Annotated[
        int | None, typer.Option(metavar="N", help="Give a sweep this many more trials.")
    ] = None,
    cluster: Cluster = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Go on with a run or sweep that was stopped or interrupted, or take a finished one further."""
    entry = Workspace.default().find(id)
    if set([epochs] if isinstance(entry, Sweep) else [trials, cluster]) != {None}:
        raise Refusal("--epochs is for a run, and --trials and --cluster are for a sweep.")
    if isinstance(entry, Sweep):
        refining.resume_sweep(entry, trials, cluster=cluster)
    else:
        again.resume(entry, epochs)
    attend(entry, detach, as_json)


def wait_for(entries: Sequence[Run | Sweep]) -> None:
    names, is_one = formatting.listing([entry.id for entry in entries]), len(entries) == 1
    note(f"{names} {'is' if is_one else 'are'} queued. Ctrl+C stops {'it' if is_one else 'them'}.")
    try:
        with progress_bar() as show_bar:
            for entry in entries:
                for latest in follow(entry):
                    show_bar(entry.id, latest.progress, 1, _progress_text(latest))
    except KeyboardInterrupt:
        for entry in reversed(entries):
            entry.stop()


def attend(entry: Run | Sweep, detach: bool, as_json: bool) -> None:
    if detach:
        note(f"Follow it with: layerlab show {entry.id}")
        print_entry(entry, as_json)
        return
    wait_for([entry])
    summary = print_entry(entry, as_json)
    if not as_json:
        _print_next_steps(entry)
    if summary.state is State.QUEUED:
        logs = entry.workspace.private_folder()
        complain(
            f"{entry.id} is still queued: the workers were shut down, or crashed (see {logs})."
        )
        raise typer.Exit(1)
    if summary.state in (State.FAILED, State.INTERRUPTED):
        complain(f"{entry.id} {summary.state}: {summary.status.error or 'its process ended.'}")
        raise typer.Exit(1)


def _progress_text(summary: RunSummary | SweepSummary) -> str:
    if summary.state is State.QUEUED:
        return "waiting for a worker"
    if summary.status.workers == 0:
        return "waiting for the cluster to have a worker"
    best = f"best {summary.header.objective.name} {formatting.score(summary.score)}"
    return f"{summary.progress_text}, {best}"


def list_(
    match: Annotated[
        str | None,
        typer.Option(metavar="WORDS", help="Only runs with these in their name, tags or note."),
    ] = None,
    as_csv: Annotated[
        bool, typer.Option("--csv", help="Print the runs, with the settings that differ.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List runs and sweeps, the newest first."""
    workspace = Workspace.default()
    if as_csv and as_json:
        raise Refusal("give --csv or --json, not both.")
    summaries: Sequence[RunSummary | SweepSummary]
    if match or as_csv:
        found = [each for each in Catalogue.of(workspace).entries if each.matches(match or "")]
        if as_csv:
            return typer.echo(runs_csv(found).encode(), nl=False)
        summaries = [each.summary for each in found]
    else:
        summaries = [entry.summary() for entry in workspace.entries()]
    if as_json:
        return print_json([summary.to_json() for summary in summaries])
    if not summaries and not match:
        return say(f"Nothing in {workspace.root} yet. Try: layerlab train small-cnn")
    rows = (
        [
            *(s.id, s.name, s.state, s.progress_text, s.header.objective.name),
            *(formatting.score(s.score), ", ".join(s.header.tags)),
        ]
        for s in summaries
    )
    print_table(["id", "name", "state", "progress", "objective", ">best", "tags"], rows)


def show(
    id: Id,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print a sweep's trials.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show a run's epochs, or a sweep's leaderboard and what mattered."""
    entry = Workspace.default().find(id)
    if as_csv:
        if as_json or not isinstance(entry, Sweep):
            raise Refusal("--csv is for a sweep, and without --json.")
        return typer.echo(trials_csv(Board.of(entry)).encode(), nl=False)
    summary = print_entry(entry, as_json)
    if not as_json:
        if summary.status.error:
            say(f"Cause: {summary.status.error}")
        if isinstance(entry, Run) and (problem := entry.source_problem()):
            note(problem)
        _print_next_steps(entry)


def _print_next_steps(entry: Run | Sweep) -> None:
    if isinstance(entry, Sweep):
        summary = entry.summary()
        if summary.state in (State.STOPPED, State.INTERRUPTED):
            note(f"Go on with: layerlab resume {entry.id}")
        elif summary.state is State.DONE and not summary.header.entrants:
            note(f"Is the win real? See: layerlab confirm {entry.id}")
        return
    try:
        diagnosis = Diagnosis.of(entry)
    except Refusal as refusal:  # a damaged file
        return note(str(refusal))
    status = diagnosis.summary.status
    if status.state in (State.STOPPED, State.INTERRUPTED):
        if not again.obstacle_to_resuming(entry, status):
            note(f"Go on with: layerlab resume {entry.id}")
    elif diagnosis.findings:
        note(f"{diagnosis.findings[0].title}. See: layerlab diagnose {entry.id}")


def annotate(
    id: Id,
    tag: Annotated[list[str] | None, typer.Option(metavar="TAG", help="Add a tag.")] = None,
    untag: Annotated[list[str] | None, typer.Option(metavar="TAG", help="Remove one.")] = None,
    text: Annotated[str | None, typer.Option("--note", help="Replace the note.")] = None,
    as_json: AsJson = False,
) -> None:
    """Tag a run or sweep, or write a note on it."""
    entry = Workspace.default().find(id)
    header = entry.header
    tags = [each for each in (*header.tags, *(tag or ())) if each not in (untag or ())]
    entry.annotate(tags, header.note if text is None else text)
    if as_json:
        return print_json(entry.summary().to_json())
    print_remarks(entry.summary())


def stop(id: Id, as_json: AsJson = False) -> None:
    """Stop a run or sweep. What it has reached is kept."""
    entry = Workspace.default().find(id)
    entry.stop()
    print_entry(entry, as_json)


def delete(id: Id, as_json: AsJson = False) -> None:
    """Delete a run or sweep, stopping it first."""
    entry = Workspace.default().find(id)
    entry.stop()
    summary = entry.summary()
    entry.delete()
    if as_json:
        return print_json(summary.to_json())
    say(f"Deleted {id} ({summary.name}).")


def shutdown(as_json: AsJson = False) -> None:
    """End the workspace's workers. Runs in progress become `interrupted`."""
    ended = shut_down(Workspace.default())
    if as_json:
        return print_json({"ended": ended})
    say(f"Ended {ended} processes." if ended else "No workers were running.")
