"""A run or a sweep, as the terminal shows it."""

from lab import formatting
from lab.cli.output import print_json, print_table, say
from lab.store import RunSummary, SweepSummary
from lab.sweeps.space import short_name

_TRIALS_SHOWN = 20


def print_summary(summary: RunSummary | SweepSummary, as_json: bool) -> None:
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
    print_remarks(summary)


def print_remarks(summary: RunSummary | SweepSummary) -> None:
    header = summary.header
    if summary.status.ending:
        say(summary.status.ending)
    remarks = {
        "Made from": header.origin
        and ": ".join(filter(None, (header.origin.id, header.origin.change))),
        "Tags": ", ".join(header.tags),
        "Note": header.note,
    }
    for label, text in remarks.items():
        if text:
            say(f"{label}: {text}")


def _print_epochs(run: RunSummary) -> None:
    if not run.history:
        return
    names = run.score_names
    rows = (
        [
            row["epoch"],
            f"{row['seconds']:.2f}",
            *(formatting.score(row.get(name)) for name in names),
        ]
        for row in run.history
    )
    print_table([f">{name}" for name in ("epoch", "seconds", *names)], rows)
    say("")


def _print_trials(sweep: SweepSummary) -> None:
    for reason, count in sweep.status.rejected.items():
        say(f"Skipped {count}: {reason}")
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
