"""What the Calculator is looking at: its draft, counted, beside the pinned one."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from urllib.parse import urlencode

import streamlit as st

from dashboard import components, draft
from dashboard.views import starting
from dashboard.views.layer_list import LayerList
from lab.architecture.memory import PRECISIONS, Scenario
from lab.calculator.ledger import Ledger
from lab.errors import Refusal
from lab.exchange import links
from lab.experiment import Experiment
from lab.jobs.errands import Errand
from lab.recipe import analysed, calculate
from lab.results import Timing

_PINNED = "a"  # its link's parameter


@dataclass(frozen=True)
class Pin:
    experiment: Experiment
    precision: str

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger.of(self.experiment, self.precision)

    @cached_property
    def query(self) -> dict[str, str]:
        return {_PINNED: links.encode(self.experiment), "a_precision": self.precision}


@dataclass
class Choices:
    """What the page remembers besides the draft."""

    precision: str = "float32"
    pinned: Pin | None = None
    formula: tuple[str | None, str] | None = None  # a layer (None: the whole), and a column
    measurement: Errand[Timing] | None = None
    links_seen: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Sheet:
    experiment: Experiment
    choices: Choices
    ledger: Ledger
    layers: LayerList
    query: str

    @property
    def pinned(self) -> Ledger | None:
        return self.choices.pinned.ledger if self.choices.pinned else None

    def counted(self) -> Ledger:
        """Raises Refusal unless every number is there."""
        if not self.experiment.model.input or self.ledger.analysis.problem:
            raise Refusal("this shows once the problem above is solved.")
        return self.ledger

    def pin(self) -> None:
        self.choices.pinned = Pin(self.experiment, self.choices.precision)


def open_sheet() -> Sheet:
    current, choices = draft.current(), st.session_state.setdefault("choices", Choices())
    code = st.query_params.get(links.PARAMETER)
    # The browser may still send a link from before the last edit, so only a new one is opened.
    if code and code not in choices.links_seen:
        choices.links_seen.add(code)
        _follow(code, choices)
    elif not code and not current.earlier and not current.undone:
        current.experiment = starting.architecture(draft.named(draft.BUILD).experiment)
    experiment = current.experiment
    choices.links_seen.add(code := links.encode(experiment))
    precision = {} if choices.precision == "float32" else {"precision": choices.precision}
    pinned = choices.pinned.query if choices.pinned else {}
    query = urlencode({links.PARAMETER: code, **precision, **pinned})
    components.address(query)
    analysis = analysed(experiment, experiment.model.input_shape)
    ledger = Ledger(analysis, Scenario.of(experiment.training, choices.precision))
    return Sheet(
        experiment, choices, ledger, LayerList(analysis, partial(calculate, card=None)), query
    )


def _follow(code: str, choices: Choices) -> None:
    current = draft.current()
    if (precision := st.query_params.get("precision")) in PRECISIONS:
        choices.precision = precision
    with suppress(Refusal):  # the network itself still opens
        given = st.query_params
        pin = Pin(links.decode(given.get(_PINNED, "")), given.get("a_precision", "float32"))
        choices.pinned = pin if pin.ledger.totals else None
    if code != links.encode(current.experiment):
        current.edit("link", lambda _: links.decode(code))
