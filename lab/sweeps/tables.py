"""A sweep as spreadsheets."""

from collections.abc import Mapping
from typing import Any

from lab.store import RunSummary
from lab.store.sweep import ranked
from lab.store.table import safe_csv
from lab.sweeps.board import COSTS, Board
from lab.sweeps.confirmation import Confirmation


def trials_csv(board: Board, trials: list[RunSummary] | None = None) -> str:
    """The best first. A setting that had no effect in a trial is left empty."""
    trials = ranked(board.trials if trials is None else trials)
    scores = list(dict.fromkeys(name for trial in trials for name in trial.score_names))
    fronts = {cost: {board.trials[i].id for i in board.pareto_front(cost)} for cost in COSTS}

    def cells(trial: RunSummary) -> list[Any]:
        header, best = trial.header, trial.best or {}
        return [
            *(trial.id, trial.state, header.round, best.get("epoch"), len(trial.history)),
            *(round(trial.seconds, 3), *map(header.costs.get, ("params", "macs"))),
            " ".join(cost for cost, front in fronts.items() if trial.id in front),
            *map(best.get, scores),
            *map((header.values or {}).get, board.axes),
        ]

    facts = ["id", "state", "round", "best_epoch", "epochs", "seconds", "params", "macs", "pareto"]
    return safe_csv([[*facts, *scores, *board.axes], *map(cells, trials)])


def curves_csv(trials: list[RunSummary]) -> str:
    names = list(dict.fromkeys(name for x in trials for row in x.history[:1] for name in row))
    rows = ([trial.id, *map(row.get, names)] for trial in trials for row in trial.history)
    return safe_csv([["id", *names], *rows])


def importances_csv(shares: Mapping[str, float]) -> str:
    return safe_csv([["setting", "importance"], *shares.items()])


def confirmation_csv(confirmation: Confirmation) -> str:
    headings = ["trial", "mean", "margin", "difference", "difference_margin", "verdict"]
    rows = (
        [
            x.trial or "start",
            *(x.mean or ["", ""]),
            *(x.gain or ["", ""]),
            x.verdict,
            run.id,
            run.score,
        ]
        for x in confirmation.standings
        for run in x.runs
    )
    return safe_csv([[*headings, "run", confirmation.objective.name], *rows])
