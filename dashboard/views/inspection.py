"""Inspect's choices: a run, an example and a layer."""

from html import escape
from typing import NamedTuple

import streamlit as st

from dashboard import components, drawing, frame, text, tiles, uploads
from dashboard.views import entries
from lab.architecture import Analysis, Row
from lab.architecture.folding import enclosing
from lab.data import DataCard, Dataset
from lab.data.describing import target_of
from lab.data.examples import Array
from lab.data.unseen import first_example
from lab.store import Run, Workspace

_PER_PAGE, _ANSWERS = 12, 5


class Example(NamedTuple):
    values: Array
    truth: str | None


def names_of_trained() -> dict[str, str]:
    """By id. A sweep stands for its best trial."""
    return {
        entry.id: entry.name if isinstance(entry, Run) else f"{entry.name}, best trial"
        for entry in Workspace.default().entries()
        if entry.has_model
    }


def trained_runs() -> dict[str, str]:
    """With any trial that the address names."""
    workspace, names = Workspace.default(), names_of_trained()
    if (wanted := st.query_params.get("run")) and wanted not in names:
        with frame.showing_refusals():
            names = {wanted: workspace.find(wanted).name, **names}
    return names


def choose_run(names: dict[str, str]) -> Run:
    wanted = st.query_params.get("run", "")
    chosen = wanted if wanted in names else next(iter(names))
    st.query_params["run"] = chosen  # so that a newer run does not take its place
    entries.chooser("run", names, chosen)
    return Workspace.default().find_run(chosen)


def choose_example(run: Run) -> Example:
    card = run.card
    with st.popover("Use your own example", icon=":material/upload:", width="stretch"):
        upload = st.file_uploader("A file like those that it learned from", key="own-example")
    if upload:
        text.caption(f"Showing {upload.name}. Remove it above to return to the data.")
        return Example(first_example(uploads.saved([upload], "own-example"), card), None)
    dataset = _dataset(run)
    parts = [part for part in ("validation", "train", "test") if len(dataset.indices[part])]
    part = st.segmented_control("Examples", parts, default=parts[0], required=True, size="small")
    return _gallery(dataset, part)


def _dataset(run: Run) -> Dataset:
    key = (run.id, run.header.created)
    if st.session_state.get("inspected", (None,))[0] != key:
        with st.spinner("Reading the data"):
            st.session_state["inspected"] = (key, run.dataset())
    dataset: Dataset = st.session_state["inspected"][1]
    return dataset


def _gallery(dataset: Dataset, part: str) -> Example:
    examples = dataset.examples
    indices = dataset.mixed(part)
    slot, pages = st.container(), -(-len(indices) // _PER_PAGE)
    page = st.pagination(pages, key=f"page-{part}-{pages}", max_visible_pages=1) if pages > 1 else 1
    shown = indices[(page - 1) * _PER_PAGE : page * _PER_PAGE].tolist()
    picked: int = st.session_state.get("example", -1)
    chosen = picked if picked in shown else shown[0]
    thumbnails = (
        tiles.example_tile(
            examples.x[index],
            dataset.card,
            target_of(dataset, index),
            id=str(index),
            chosen=index == chosen,
        )
        for index in shown
    )
    with slot:
        components.picker(
            tiles.grid(thumbnails, 56),
            "gallery",
            lambda id: st.session_state.update(example=int(id)),
        )
    return Example(examples.x[chosen].copy(), target_of(dataset, chosen))


def choose_layer(analysis: Analysis) -> Row:
    """The first layer that learned something, until the user picks another in the drawing."""
    rows = analysis.by_name
    first = next(row for row in analysis.rows if row.params)
    name = wanted if (wanted := st.query_params.get("layer", "")) in rows else first.name
    hint = " A block shows its last layer, and unfolds." if analysis.blocks else ""
    st.caption(f"Click a layer to look inside it.{hint}")
    components.picker(
        drawing.network_svg(analysis, rows[name].name, opened={name, *enclosing(name)}),
        "inspected-layer",
        lambda id: st.query_params.update({"layer": id} if id in rows else {}),
    )
    return rows[name]


def answer(example: Example, card: DataCard, prediction: dict[str, float]) -> None:
    bars = "".join(
        text.share(
            name + " ✓" * (name in (example.truth or "").split(", ") or name == example.truth),
            value,
        )
        if card.classes
        else f"<p>{escape(name)}: <b>{value:,.5g}</b></p>"
        for name, value in list(prediction.items())[:_ANSWERS]
    )
    if card.kind == "text":
        st.html(tiles.tokens(example.values, card) + bars)
        return
    left, right = st.columns([2, 3])
    left.html(tiles.grid([tiles.example_tile(example.values, card, example.truth or "")], 80))
    right.html(bars)
