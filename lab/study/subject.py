"""A run at one epoch, with its data: what every method of study starts from."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from lab.architecture import Analysis, Row
from lab.architecture.footprints import Footprint, footprints
from lab.data import DataCard, Dataset
from lab.data.examples import Array
from lab.errors import Refusal, unknown
from lab.jobs import inspector
from lab.layers.base import INPUT
from lab.portable.batch import Progress, quietly
from lab.results import Journey, LayerView
from lab.store import Run, Snapshot
from lab.study.remembering import remembered
from lab.tasks import Task, task_named
from lab.tasks.labelling import Labelling


class _Facts:
    """What all of a run's epochs share."""

    def __init__(self, run: Run) -> None:
        self.run, self.card, self.analysis = run, run.card, run.analysis()
        self.task = task_named(run.experiment.task)

    @cached_property
    def dataset(self) -> Dataset:
        return self.run.dataset()

    @cached_property
    def footprints(self) -> dict[str, Footprint]:
        return footprints(self.analysis)


@lru_cache(maxsize=4)
def _facts(run: Run, created: datetime) -> _Facts:
    return _Facts(run)


@dataclass(frozen=True)
class Subject:
    snapshot: Snapshot

    @classmethod
    def of(cls, run: Run) -> "Subject":
        """At its best epoch so far."""
        snapshot = Snapshot.best_of(run)
        return cls(inspector.ask(run.workspace, "pin", run) if run.is_active else snapshot)

    @property
    def untrained(self) -> "Subject":
        return Subject(self.snapshot._replace(epoch=0))

    @property
    def run(self) -> Run:
        return self.snapshot.run

    @cached_property
    def _facts(self) -> _Facts:
        return _facts(self.run, self.snapshot.created)

    @property
    def card(self) -> DataCard:
        return self._facts.card

    @property
    def analysis(self) -> Analysis:
        return self._facts.analysis

    @property
    def task(self) -> Task:
        return self._facts.task

    @property
    def labelling(self) -> Labelling:
        """Its task, for the methods that need one row of outputs for each example."""
        assert isinstance(self.task, Labelling)
        return self.task

    @property
    def dataset(self) -> Dataset:
        return self._facts.dataset

    @property
    def output_names(self) -> list[str]:
        return self.labelling.output_names(self.card)

    @property
    def gives_shares(self) -> bool:
        """Whether its answers come with probabilities."""
        return self.task.head(self.card).activation != "linear"

    @property
    def parts(self) -> list[str]:
        """The splits that it has. The first is the one to look at, and is never the test split."""
        return [x for x in ("validation", "train", "test") if len(self.dataset.indices[x])]

    def row(self, layer: str) -> Row:
        if layer not in self.analysis.by_name:
            raise unknown("layer", layer, self.analysis.by_name)
        return self.analysis.by_name[layer]

    def footprint(self, layer: str) -> Footprint | None:
        return self._facts.footprints.get(layer if layer == INPUT else self.row(layer).name)

    @cached_property
    def embedding(self) -> Row | None:
        """The layer that looks the input up, if that is ids."""
        readers = self.analysis.readers[INPUT]
        return next((row for row in readers if row.applied.type == "Embedding"), None)

    def real_steps(self, example: Array) -> Array:
        """Along its first axis: which are not padding, by the data or by a layer that masks."""
        masks = [x.applied for x in self.analysis.readers[INPUT] if x.applied.makes_mask]
        padding = self.card.padding or (getattr(masks[0], "mask_value", 0) if masks else None)
        padding = 0 if self.card.kind == "text" else padding
        if padding is None:
            return np.ones(len(example), bool)
        return np.asarray((example != padding).reshape(len(example), -1).any(axis=1))

    def unpadded(self, example: Array) -> Array:
        """Without the padding at its end."""
        return example[: max(np.flatnonzero(self.real_steps(example)), default=0) + 1]

    def ask(self, question: str, *arguments: Any) -> Any:
        return inspector.ask(self.run.workspace, question, self.snapshot, *arguments)

    def over(
        self, inputs: Callable[[slice], Array], count: int, progress: Progress, *question: Any
    ) -> Array:
        """A question about many examples, which are made a part at a time."""
        return inspector.in_parts(
            lambda part: self.ask(*question, inputs(part)), count, self.analysis, progress
        )

    def over_examples(self, indices: Array, progress: Progress, *question: Any) -> Array:
        x = self.dataset.examples.x
        return self.over(lambda part: x[indices[part]], len(indices), progress, *question)

    def view(self, layer: str, example: Array) -> LayerView:
        view: LayerView = self.ask("view_layer", layer, example)
        if (footprint := self.footprint(layer)) and not self.real_steps(example).all():
            # A layer that drops the mask has cells that see nothing but padding.
            seeing = np.count_nonzero(footprint.axes[0].first < len(self.unpadded(example)))
            return view._replace(steps=max(1, min(view.steps, int(seeing))))
        return view

    @remembered
    def journey(self, example: Array, layers: Sequence[str] = ()) -> Journey:
        journey: Journey = self.ask("journey", example, layers)
        return journey

    def answer(self, example: Array) -> dict[str, float]:
        return self.task.decode(self.card, self.journey(example).logits)

    @remembered
    def logits(self, part: str, *, progress: Progress = quietly) -> Array:
        """In the order of the split's indices."""
        if not len(indices := self.dataset.indices[part]):
            raise Refusal(f"{self.run.id} has no {part} split.")
        return self.over_examples(indices, progress, "logits")

    def measures(self, logits: Array, y: Array) -> dict[str, Array]:
        """Each score's value for each example."""
        workspace = self.run.workspace
        return dict(inspector.ask(workspace, "measures", self.task, self.card, logits, y))

    def same_example(
        self, other: "Subject", example: Array, index: int | None
    ) -> tuple[Array, str | None]:
        """One of the `other` run's examples as this run reads it, and its split here, if any."""
        own = None
        with suppress(Refusal):  # its data may be gone
            if index is not None and self.dataset.data.source == other.dataset.data.source:
                found = np.flatnonzero(
                    self.dataset.examples.names == other.dataset.examples.names[index]
                )
                own = index if index in found else found[0] if len(found) == 1 else None
        if own is not None:
            parts = (part for part, indices in self.dataset.indices.items() if own in indices)
            return np.array(self.dataset.examples.x[own]), next(parts, None)
        reads, theirs = ({**x.card.encoding, "target": 0, "roles": 0} for x in (self, other))
        if reads != theirs:
            raise Refusal(
                f"{self.run.id} reads other data than {other.run.id}: this example does not fit."
            )
        return example, None
