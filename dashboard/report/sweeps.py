"""The report of a sweep: what was searched, what mattered, and the winner in full."""

from html import escape
from typing import Any

from dashboard import text
from dashboard.charts import Figure
from dashboard.report import runs
from dashboard.report.document import Document, abreast, chart, remark
from dashboard.sweep_charts import lines, points
from dashboard.sweep_charts.lens import Lens
from lab import formatting
from lab.errors import Refusal
from lab.experiment.differences import shown
from lab.portable.batch import Progress
from lab.store import Run, Sweep
from lab.sweeps.findings import Findings
from lab.sweeps.space import short_name

_MOST_TRIALS = 50


def whole(document: Document, sweep: Sweep, progress: Progress) -> None:
    findings = Findings.of(sweep)
    summary = findings.summary
    document.begin(
        summary.name, (sweep.id, sweep.source_name, summary.state, summary.progress_text)
    )
    document.problem(summary.status.error)
    with document.section("Search"):
        document.add(_space(findings))
    with document.section("Findings"):
        document.add(*_findings(findings))
    with document.section("Leaderboard"):
        document.add(_leaderboard(findings))
    if best := summary.best:
        document.chapter(f"The winner, {best.id}")
        runs.sections(document, Run(sweep.workspace, best.id), progress)


def _space(findings: Findings) -> str:
    def in_words(dimension: Any) -> str:
        if values := getattr(dimension, "values", None):
            return ", ".join(map(shown, values))
        return f"{dimension.low:g} to {dimension.high:g}, on a {dimension.scale} scale"

    rounds = findings.board.rounds
    rows = (map(escape, (path, *(in_words(x[path]) for x in rounds))) for path in rounds[0])
    return text.table(["Setting", *(f"Round {n + 1}" for n in range(len(rounds)))], rows)


def _findings(findings: Findings) -> list[str]:
    if not (findings.summary.best and findings.is_whole):
        raise Refusal("no trial has a score.")
    lens = Lens(
        findings.board, findings.summary.header.objective.name, {}, findings.summary.best.id
    )
    paths, still = list(findings.board.axes), {"dragmode": None}

    def drawn(figure: Figure, height: int) -> str:
        return chart(figure | {"layout": figure["layout"] | still}, height)

    parts = [
        abreast([drawn(points.best_so_far(lens), 280), drawn(lines.curves(lens), 280)]),
        drawn(lines.parallel_coordinates(lens), 290),
        drawn(points.slices(lens, paths), 70 + 220 * -(-len(paths) // points.SLICES_ACROSS)),
    ]
    if shares := findings.importances:
        parts.append(chart(points.importance_bars(shares), 90 + 32 * len(shares)))
    if edges := [short_name(edge.path) for edge in findings.edges]:
        words = f"The best trials lie at an end of the range of {formatting.listing(edges)}."
        parts.insert(0, remark(words, "verdict"))
    if confirmation := findings.confirmation:
        rows = (map(escape, standing.cells) for standing in confirmation.standings)
        table = text.table(["On fresh seeds", ">runs", ">mean", ">difference", "verdict"], rows)
        parts[:0] = [remark(confirmation.conclusion, "verdict"), table]
    return parts


def _leaderboard(findings: Findings) -> str:
    summary, paths = findings.summary, list(findings.board.axes)
    rows = (
        (
            *(trial.id, trial.state, f"<b>{formatting.score(trial.score)}</b>"),
            *(escape(formatting.value((trial.header.values or {}).get(x, "–"))) for x in paths),
            formatting.count(trial.header.costs.get("params")),
            formatting.duration(trial.seconds),
        )
        for trial in summary.ranked[:_MOST_TRIALS]
    )
    titles = (summary.header.objective.name, *map(short_name, paths), "parameters", "time")
    more = remark(f"The best {_MOST_TRIALS} of {len(summary.trials):,}.")
    table = text.table(["Trial", "State", *(f">{title}" for title in titles)], rows)
    return table + more * (len(summary.trials) > _MOST_TRIALS)
