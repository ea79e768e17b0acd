"""All that a sweep has shown so far, for the page and the terminal alike."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lab.store import Sweep, SweepSummary
from lab.sweeps import importance, narrowing
from lab.sweeps.board import Board
from lab.sweeps.confirmation import Confirmation


@dataclass(frozen=True)
class Findings:
    sweep: Sweep
    summary: SweepSummary
    board: Board
    is_whole: bool

    @classmethod
    def of(cls, sweep: Sweep) -> "Findings":
        summary = sweep.summary()
        try:
            return cls(sweep, summary, Board.of(sweep, summary), is_whole=True)
        except (OSError, ValueError, LookupError):  # damaged: its trials still show
            return cls(sweep, summary, Board(summary.trials, [{}]), is_whole=False)

    @cached_property
    def importances(self) -> dict[str, float] | None:
        return importance.importances(self.board) if self.is_whole else None

    @cached_property
    def edges(self) -> list[narrowing.Edge]:
        return narrowing.edges(self.sweep.experiment, self.board) if self.is_whole else []

    @cached_property
    def confirmation(self) -> Confirmation | None:
        return Confirmation.of(self.sweep) if self.summary.header.entrants else None

    def to_json(self) -> dict[str, Any]:
        return {
            **self.summary.to_json(),
            "rounds": [
                {path: dimension.model_dump() for path, dimension in space.items()}
                for space in self.board.rounds
            ],
            "importance": self.importances,
            "edges": [edge.path for edge in self.edges],
            "confirmation": self.confirmation and self.confirmation.to_json(),
        }
