"""A run's findings, each with what came of trying its change."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from lab import formatting
from lab.diagnosis.evidence import Evidence
from lab.diagnosis.rules import Finding, findings
from lab.errors import Refusal
from lab.experiment import Experiment
from lab.store import Run, RunSummary, State

_FEW_EXAMPLES = 50
Verdict = Literal["pending", "helped", "within noise", "hurt", "unfinished"]


class Outcome(NamedTuple):
    run: str
    verdict: Verdict
    score: float | None
    text: str


def outcome(before: RunSummary, after: RunSummary) -> Outcome:
    """Whether `after` beats `before` by more than the standard error of their difference."""
    objective = after.header.objective
    if after.state.is_active:
        return Outcome(
            after.id, "pending", None, f"{after.id} is trying it: {after.progress_text}."
        )
    if after.state is not State.DONE or not after.best:
        verdict: Verdict = (
            "hurt" if after.status.fault and not before.status.fault else "unfinished"
        )
        return Outcome(
            after.id, verdict, after.score, f"{after.id} tried it, and {_ENDS[after.state]}."
        )
    checkups = (each.status.checkup for each in (before, after))
    noise = math.hypot(*(each.noise.get(objective.name, 0) for each in checkups if each))
    gain = objective.merit(after.best) - objective.merit(before.best or {})
    scores = f"{objective.name} is {formatting.score(after.score)} in {after.id}"
    if before.best:
        scores += f", against {formatting.score(before.best.get(objective.name))}"
    if abs(gain) <= noise:
        text = f"No clear difference: {scores}, which is within the noise of {noise:.4f}."
        return Outcome(after.id, "within noise", after.score, text)
    verdict = "helped" if gain > 0 else "hurt"
    return Outcome(after.id, verdict, after.score, f"It {verdict}: {scores}.")


_ENDS = {State.FAILED: "failed", State.STOPPED: "was stopped", State.INTERRUPTED: "was interrupted"}


@dataclass(frozen=True)
class Diagnosis:
    run: Run
    summary: RunSummary
    findings: list[Finding]

    @classmethod
    def of(cls, run: Run) -> "Diagnosis":
        summary = run.summary()
        return cls(
            run, summary, [] if summary.state.is_active else findings(Evidence(run, summary))
        )

    @property
    def remark(self) -> str | None:
        """What could not be judged or, if all is well, the evidence for that."""
        summary, status = self.summary, self.summary.status
        if summary.state.is_active:
            return "The diagnosis comes when the run ends."
        if not summary.best:
            return None if self.findings else "No epoch finished, so there is nothing to judge."
        if not status.checkup:
            cure = "Resume it" if self.run.has_checkpoint else "Clone it and train that"
            return f"Bias and variance were not judged. {cure}, for a full diagnosis."
        if 0 < (count := status.checkup.held_out) < _FEW_EXAMPLES:
            start = "Validation" if self.findings else "Nothing stands out, but validation"
            return (
                f"{start} has only {count} examples, so any verdict is shaky. Repeat it with "
                "k-fold validation."
            )
        if self.findings:
            return None
        e = Evidence(self.run, summary)
        held_out = "" if e.held_out is None else f" and {e.held_out:.3f} on validation"
        return (
            f"Nothing stands out. Without dropout, its {e.metric} is "
            f"{status.checkup.train[e.metric]:.3f} on training examples{held_out}, against a "
            f"baseline of {status.baseline[e.metric]:.3f}."
        )

    def proposal(self, number: int) -> tuple[Experiment, str]:
        """The experiment that the finding with this number, from 1, offers, and its change."""
        if not (1 <= number <= len(self.findings) and (change := self.findings[number - 1].change)):
            raise Refusal(f"{self.run.id} has no finding {number} with a change to try.")
        return change.experiment.but(parent=self.run.id, sweep=None), change.label

    def tried(self, finding: Finding, children: list[RunSummary]) -> Outcome | None:
        """`children` are the runs that were made from this one, the newest first."""
        for child in children:
            if (
                finding.change
                and child.header.origin
                and child.header.origin.change == finding.change.label
            ):
                return outcome(self.summary, child)
        return None

    def to_json(self, children: list[RunSummary]) -> dict[str, Any]:
        def described(finding: Finding) -> dict[str, Any]:
            tried, change = self.tried(finding, children), finding.change
            more = {"change": change and change.label, "tried": tried and tried._asdict()}
            return finding._asdict() | more

        found = list(map(described, self.findings))
        return {"id": self.run.id, "findings": found, "remark": self.remark}
