"""What only Build shows of a network: whether it can train, and its main totals."""

from functools import partial

from dashboard import draft, text
from dashboard.components import Cell
from dashboard.views import starting
from dashboard.views.layer_list import LayerList, count_cell
from lab import formatting
from lab.architecture import Analysis
from lab.architecture.folding import Item
from lab.errors import Refusal
from lab.experiment import Experiment
from lab.recipe import analysed, calculate, prepare
from lab.store import Workspace
from lab.store.borrowing import with_borrowed


def check(experiment: Experiment) -> tuple[LayerList, str | None]:
    """Count as much as can be counted, and say what stands in the way of training."""
    card, analysis, obstacle = None, None, None
    draft.current().examples = None
    try:
        experiment = draft.current().experiment = with_borrowed(Workspace.default(), experiment)
        dataset = starting.dataset(experiment)
        draft.current().examples = len(dataset.indices["train"])
        analysis, card = calculate(experiment, dataset.card), dataset.card
        prepare(experiment, dataset, analysis)
    except Refusal as refusal:
        obstacle = str(refusal)
    if experiment.data is None:
        obstacle = "it has no data yet. Choose some on the Data page, to train it."
    analysis = analysis or analysed(experiment, experiment.model.input_shape)
    return LayerList(analysis, partial(calculate, card=card)), analysis.problem or obstacle


def totals(analysis: Analysis, obstacle: str | None) -> None:
    """An obstacle to training takes the place of totals that are unknown, so nothing jumps."""
    if obstacle:
        text.problem(obstacle)
    if not analysis.is_complete:
        return
    params, macs = analysis.params, analysis.macs
    text.figures(
        ("Parameters", formatting.count(params), f"{params:,} parameters"),
        ("MACs per example", formatting.count(macs), f"{macs:,} multiply-accumulates"),
        ("Weights in memory", formatting.memory(4 * params), f"{4 * params:,} bytes"),
    )


def table(layers: LayerList) -> None:
    def cells(item: Item) -> list[Cell]:
        counts = ([row.params or 0 for row in item.rows], [row.macs or 0 for row in item.rows])
        return [
            {"text": formatting.shape(item.output_shape)},
            *(count_cell(sum(each) if item.output_shape else None) for each in counts),
        ]

    layers.table([">Output", ">Parameters", ">MACs"], cells)
