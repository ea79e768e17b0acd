"""The Calculator's numbers: the totals, the table, the formula behind each, and the charts."""

from html import escape

import streamlit as st

from dashboard import components, cost_charts, draft, text
from dashboard.components import Cell
from dashboard.views.calculator.sheet import Sheet
from lab import formatting
from lab.architecture.folding import Item, folded, item_named
from lab.calculator.comparison import difference
from lab.calculator.formulas import explain
from lab.calculator.ledger import FIGURES, Figures
from lab.errors import Refusal
from lab.recipe import require_memory, training_memory

_COLUMNS = {
    "output_shape": "Output",
    "params": "Params",
    "macs": "MACs",
    "receptive_field": "Sees",
    "activations": "Activations",
    "inference_memory": "Predict",
    "training_memory": "Train",
}


def _toggle(sheet: Sheet, layer: str | None, column: str | None) -> None:
    wanted = (layer, column) if column else None
    sheet.choices.formula = None if wanted == sheet.choices.formula else wanted


def _formulas(sheet: Sheet, item: Item | None) -> str:
    name, column = sheet.choices.formula or ("", "")
    if name != (item and item.name):
        return ""
    found = explain(sheet.ledger, item.rows if item else None)
    keys = ("params", "trainable_params", "frozen_params") if column == "params" else (column,)
    lines = "".join(
        f"<dt>{escape(subject)}</dt><dd>{escape(digits)}"
        f'<span class="ll-caption" style="display:block">{escape(words)}</span></dd>'
        for key in keys
        for subject, words, digits in found.get(key, ())
    )
    return lines and f'<dl class="ll-formulas">{lines}</dl>'


def totals(sheet: Sheet) -> None:
    ledger = sheet.ledger
    if not sheet.experiment.model.input or ledger.analysis.problem:
        text.problem(ledger.analysis.problem or "give the input's shape above, such as 32, 32, 3.")
        sheet.layers.repair_buttons()
        return
    before = sheet.pinned.totals if sheet.pinned else ledger.totals
    name = sheet.experiment.name
    pin = sheet.choices.pinned
    against = f"against A, {pin.experiment.name[:20]}" if pin else ""
    title = text.figure("Network", name[:24], name, against)
    cells = (
        text.figure(
            figure.label,
            figure.short(ledger.totals[key]),
            f"{figure.exact(ledger.totals[key])}. Click for the formula.",
            _change(key, before, ledger.totals),
            text.pickable(key, sheet.choices.formula == (None, key)),
        )
        for key, figure in FIGURES.items()
    )
    components.picker(
        text.figure_row([title, *cells]), "total-figures", lambda key: _toggle(sheet, None, key)
    )


def totals_explained(sheet: Sheet) -> None:
    lines = _formulas(sheet, None)
    try:
        if sheet.ledger.totals:
            require_memory(training_memory(sheet.ledger.analysis, sheet.ledger.scenario))
    except Refusal as refusal:
        lines += f'<p class="ll-caption">It cannot train here: {escape(str(refusal))}</p>'
    with st.container(key="explained"):
        if lines:
            st.html(lines)


def _change(key: str, before: Figures, after: Figures) -> str:
    if not (change := difference(FIGURES[key], before[key], after[key])) or not before[key]:
        return change
    ratio = after[key] / before[key]
    return f"{change} ({f'×{ratio:,.1f}' if ratio >= 2 else f'{ratio - 1:+.1%}'.replace('-', '−')})"


def table(sheet: Sheet) -> None:
    ledger, pinned = sheet.ledger, sheet.pinned

    def cells(item: Item) -> list[Cell]:
        if not (figures := ledger.figures(item.rows)):
            return [{"text": "–"}] * len(_COLUMNS)
        row: dict[str, Cell] = {
            key: {"text": figure.short(figures[key]), "title": figure.exact(figures[key])}
            for key, figure in FIGURES.items()
        }
        row["output_shape"] = {"text": formatting.shape(item.output_shape)}
        row["receptive_field"] = {"text": formatting.shape(item.rows[-1].receptive_field)}
        if figures["frozen_params"]:
            row["params"]["below"] = f"{row['frozen_params']['text']} frozen"
        if pinned:
            old = (
                item_named(pinned.analysis, item.name)
                if item.name in pinned.analysis.by_name
                else None
            )
            before = pinned.figures(old.rows) if old else {}
            for key, figure in FIGURES.items():
                row[key]["change"] = difference(figure, before.get(key), figures[key])
            if not old or old.output_shape != item.output_shape:
                row["output_shape"]["change"] = (
                    f"was {formatting.shape(old.output_shape)}" if old else "new"
                )
        return [row[key] | {"opens": key} for key in _COLUMNS]

    sheet.layers.advice()
    sheet.layers.add_menus()
    sheet.layers.table(
        [f">{heading}" for heading in _COLUMNS.values()],
        cells,
        detail=lambda item: _formulas(sheet, item),
        on_open=lambda layer, column: _toggle(sheet, layer, column),
    )
    st.caption(
        "Click a number for its formula. Sees is the receptive field. Predict and Train are "
        "memory, for a batch."
    )


def shares(sheet: Sheet) -> None:
    ledger, opened = sheet.counted(), draft.current().opened
    items = folded(ledger.analysis, opened)
    for key in ("params", "macs", "training_memory"):
        pinned = None
        if a := sheet.pinned:
            pinned = {item.name: a.figures(item.rows)[key] for item in folded(a.analysis, opened)}
        values = [ledger.figures(item.rows)[key] for item in items]
        components.chart(
            cost_charts.by_layer(FIGURES[key], items, values, pinned), f"share-{key}", 210
        )
    parts = ledger.footprint.training(ledger.scenario)
    components.chart(cost_charts.memory_parts(parts), "memory-parts", 190)
