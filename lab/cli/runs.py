"""Commands that start, follow and manage runs and sweeps."""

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
from lab.jobs.queue import follow, submit_run, submit_sweep
from lab.jobs.shutdown import shut_down
from lab.presets import load_experiment
from lab.store import Run, RunSummary, State, Sweep, SweepSummary, Workspace
from lab.sweeps.space import short_name

Detach = Annotated[bool, typer.Option("--detach", help="Return at once; the work goes on.")]
_TRIALS_SHOWN = 20


def train(file: File, detach: Detach = False, as_json: AsJson = False) -> None:
    """Train an experiment in the background, and show its progress."""
    with reading() as progress:
        run = submit_run(Workspace.default(), load_experiment(file, note), progress)
    _attend(run, detach, as_json)


def sweep(file: File, detach: Detach = False, as_json: AsJson = False) -> None:
    """Search the settings under `sweep:`, with a worker per core."""
    with reading() as progress:
        entry = submit_sweep(Workspace.default(), load_experiment(file, note), progress)
    _attend(entry, detach, as_json)


def _attend(entry: Run | Sweep, detach: bool, as_json: bool) -> None:
    if detach:
        note(f"Follow it with: layerlab show {entry.id}")
        return _print(entry.summary(), as_json)
    note(f"{entry.id} is queued. Ctrl+C stops it.")
    try:
        with progress_bar() as show_bar:
            for latest in follow(entry):
                show_bar(entry.id, latest.progress, 1, _progress_text(latest))
    except KeyboardInterrupt:
        entry.stop()
    summary = entry.summary()
    _print(summary, as_json)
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
    best = f"best {summary.header.objective.name} {formatting.score(summary.score)}"
    return f"{summary.progress_text}, {best}"


def list_(as_json: AsJson = False) -> None:
    """List runs and sweeps, the newest first."""
    workspace = Workspace.default()
    summaries = [entry.summary() for entry in workspace.entries()]
    if as_json:
        return print_json([summary.to_json() for summary in summaries])
    if not summaries:
        return say(f"Nothing in {workspace.root} yet. Try: layerlab train small-cnn")
    rows = (
        [s.id, s.name, s.state, s.progress_text, s.header.objective.name, formatting.score(s.score)]
        for s in summaries
    )
    print_table(["id", "name", "state", "progress", "objective", ">best"], rows)


def show(id: Id, as_json: AsJson = False) -> None:
    """Show a run's epochs, or a sweep's leaderboard."""
    summary = Workspace.default().find(id).summary()
    _print(summary, as_json)
    if summary.status.error and not as_json:
        say(f"Cause: {summary.status.error}")


def stop(id: Id, as_json: AsJson = False) -> None:
    """Stop a run or sweep. What it has reached is kept."""
    entry = Workspace.default().find(id)
    entry.stop()
    _print(entry.summary(), as_json)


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


def _print(summary: RunSummary | SweepSummary, as_json: bool) -> None:
    if as_json:
        return print_json(summary.to_json())
    if isinstance(summary, RunSummary):
        _print_epochs(summary)
        winner = f"epoch {summary.best['epoch']}" if summary.best else None
    else:
        _print_trials(summary)
        winner = summary.best.id if summary.best else None
    say(f"{summary.id} ({summary.name}): {summary.state}, {summary.progress_text}")
    if winner:
        say(f"Best {summary.header.objective.name}: {formatting.score(summary.score)} ({winner})")


def _print_epochs(run: RunSummary) -> None:
    if not run.history:
        return
    names = run.score_names
    rows = (
        [row["epoch"], f"{row['seconds']:.2f}", *(formatting.score(row[name]) for name in names)]
        for row in run.history
    )
    print_table([f">{name}" for name in ("epoch", "seconds", *names)], rows)
    say("")


def _print_trials(sweep: SweepSummary) -> None:
    for reason, count in sweep.status.rejected.items():
        say(f"Skipped {count} impossible: {reason}")
    if not sweep.trials:
        return
    paths = list(sweep.trials[0].header.values or {})
    headings = ["trial", "state", f">{sweep.header.objective.name}", ">best epoch"]
    rows = (
        [
            trial.id,
            trial.state,
            formatting.score(trial.score),
            trial.best["epoch"] if trial.best else "–",
            *map(formatting.value, (trial.header.values or {}).values()),
        ]
        for trial in sweep.ranked[:_TRIALS_SHOWN]
    )
    print_table([*headings, *(f">{short_name(path)}" for path in paths)], rows)
    more = len(sweep.trials) - _TRIALS_SHOWN
    say(f"and {more} more (--json lists all)\n" if more > 0 else "")
