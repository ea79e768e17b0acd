"""What the Calculator is looking at: its draft, counted, beside the pinned one."""

from dataclasses import dataclass, field
from functools import partial
from urllib.parse import urlencode

import streamlit as st

from dashboard import components, draft
from dashboard.views import starting
from dashboard.views.layer_list import LayerList
from lab.architecture import analyse
from lab.architecture.memory import PRECISIONS, Scenario
from lab.calculator.ledger import Ledger
from lab.errors import Refusal
from lab.exchange import links
from lab.experiment import Experiment
from lab.jobs.measuring import Measurement
from lab.recipe import calculate


@dataclass
class Choices:
    """What the page remembers besides the draft."""

    precision: str = "float32"
    pinned: tuple[str, Ledger] | None = None
    formula: tuple[str | None, str] | None = None  # a layer (None: the whole), and a column
    measurement: Measurement | None = None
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
        return self.choices.pinned[1] if self.choices.pinned else None

    def counted(self) -> Ledger:
        """Raises Refusal unless every number is there."""
        if not self.experiment.model.input:
            raise Refusal("give the input's shape above, such as 32, 32, 3.")
        self.ledger.analysis.checked()
        return self.ledger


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
    query = urlencode({links.PARAMETER: code, **precision})
    components.address(query)
    analysis = analyse(experiment.model, experiment.model.input_shape)
    ledger = Ledger(analysis, Scenario.of(experiment.training, choices.precision))
    return Sheet(
        experiment, choices, ledger, LayerList(analysis, partial(calculate, card=None)), query
    )


def _follow(code: str, choices: Choices) -> None:
    current = draft.current()
    if (precision := st.query_params.get("precision")) in PRECISIONS:
        choices.precision = precision
    if code != links.encode(current.experiment):
        current.edit("link", lambda _: links.decode(code))
