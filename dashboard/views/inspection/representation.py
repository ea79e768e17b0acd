"""How a layer arranges the examples, and which lie nearest to the one in view."""

import numpy as np
import streamlit as st

from dashboard import components, text
from dashboard.exhibits import examples, scatters
from dashboard.views.inspection import choices, mistakes
from dashboard.views.inspection.choices import InView
from dashboard.views.starting import reading
from lab.data.describing import target_of
from lab.study import representation

_NEIGHBOURS = 8


def view(in_view: InView) -> None:
    subject, example, part = in_view.subject, in_view.example, in_view.part
    head, by_class = subject.analysis.rows[-1], bool(subject.card.classes)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        layer = choices.layer_menu(subject, "space", head.layer.inputs[0])
        method = st.segmented_control(
            "Method", ["PCA", "t-SNE"], default="PCA", required=True, key="method"
        )
        colours = ["Class" if by_class else "Target", "Error"]
        colour = st.segmented_control(
            "Colour by", colours, default=colours[0], required=True, key=f"colour-{by_class}"
        )
        output = 0
        if colour != "Error" and subject.dataset.examples.y.ndim > 1:
            output = choices.output(subject, "Of", 0, f"coloured-{subject.run.id}")
    marked, indices = mistakes.marked(in_view), representation.sample(subject, part)
    with st.container():
        with reading("Running the examples up to the layer") as progress:
            vectors = representation.vectors(subject, layer, part, progress=progress)
        with st.spinner(f"Arranging {len(indices):,} examples by {method}", show_time=True):
            xy, shares = representation.by_pca(vectors)
            xy = xy if method == "PCA" else representation.by_tsne(vectors)
    places = marked.places_of(indices)
    traces = (
        scatters.by_error(marked, places, xy)
        if colour == "Error"
        else scatters.by_target(marked, places, xy, output)
    )
    titles = [f"{share:.0%} of the variance" if method == "PCA" else "" for share in shares]
    bare = {"showticklabels": False, "showgrid": False}
    figure = scatters.plane(
        [*traces, scatters.ring(xy[indices == in_view.number])],
        f"{len(indices):,} {part} examples at {layer}",
        *titles,
        xaxis=bare,
        yaxis=bare,
        uirevision=f"{subject.run.id} {subject.snapshot.epoch} {layer} {part} {method}",
    )
    components.chart(figure, "representation", 500, mistakes.on_click)
    text.caption("Click a point to take its example. Its nearest neighbours in this layer are:")
    order, distances = representation.neighbours(
        vectors, subject.ask("vectors", layer, example[None])[0]
    )
    nearest = np.flatnonzero(indices[order] != in_view.number)[:_NEIGHBOURS]
    shown = (
        examples.Shown(number, target_of(subject.dataset, number), f"{distance:.3g} away")
        for number, distance in zip(
            indices[order][nearest].tolist(), distances[nearest], strict=True
        )
    )
    components.picker(examples.gallery(subject, shown, 92), "neighbours", choices.pick)
