"""A run or a sweep, as the terminal shows it."""

from lab import formatting
from lab.cli.output import note, print_json, print_table, say
from lab.experiment.parts import Dimensions
from lab.store import Run, RunSummary, Sweep, SweepSummary
from lab.sweeps.confirmation import Confirmation
from lab.sweeps.findings import Findings
from lab.sweeps.narrowing import in_words, warning
from lab.sweeps.space import short_name

_TRIALS_SHOWN = 20


def print_entry(entry: Run | Sweep, as_json: bool) -> RunSummary | SweepSummary:
    findings = Findings.of(entry) if isinstance(entry, Sweep) else None
    summary = findings.summary if findings else entry.summary()
    if as_json:
        print_json((findings or summary).to_json())
        return summary
    if isinstance(summary, RunSummary):
        _print_epochs(summary)
        winner = f"epoch {summary.best['epoch']}" if summary.best else None
    else:
        _print_trials(summary, list(findings.board.axes) if findings else [])
        winner = summary.best.id if summary.best else None
    say(f"{summary.id} ({summary.name}): {summary.state}, {summary.progress_text}")
    if winner:
        say(f"Best {summary.header.objective.name}: {formatting.score(summary.score)} ({winner})")
    print_remarks(summary)
    if findings:
        _print_findings(findings)
    return summary


def print_space(space: Dimensions) -> None:
    for name, words in in_words(space).items():
        note(f"{name}: {words}")


def _print_findings(findings: Findings) -> None:
    shares = (findings.importances or {}).items()
    if named := [f"{short_name(path)} {share:.0%}" for path, share in shares if share >= 0.005]:
        say(f"Importance: {', '.join(named)}")
    if findings.edges:
        say(f"{warning(findings.edges)} Try: layerlab widen {findings.summary.id}")
    if findings.confirmation:
        say("")
        print_confirmation(findings.confirmation)


def print_confirmation(confirmation: Confirmation) -> None:
    headings = ["on fresh seeds", ">runs", f">{confirmation.objective.name}", ">difference"]
    print_table([*headings, "verdict"], (standing.cells for standing in confirmation.standings))
    say(f"\n{confirmation.conclusion}")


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


def _print_trials(sweep: SweepSummary, paths: list[str]) -> None:
    for reason, count in sweep.status.rejected.items():
        say(f"Skipped {count}: {reason}")
    if not sweep.trials:
        return
    headings = ["trial", "state", f">{sweep.header.objective.name}", ">best epoch"]
    rows = (
        [
            trial.id,
            trial.state,
            formatting.score(trial.score),
            trial.best["epoch"] if trial.best else "–",
            *(formatting.value((trial.header.values or {}).get(path, "–")) for path in paths),
        ]
        for trial in sweep.ranked[:_TRIALS_SHOWN]
    )
    print_table([*headings, *(f">{short_name(path)}" for path in paths)], rows)
    more = len(sweep.trials) - _TRIALS_SHOWN
    say(f"and {more} more (--json lists all)\n" if more > 0 else "")
