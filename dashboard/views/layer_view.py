"""What one layer did with one example: feature maps, filters, or states over time."""

import numpy as np
import streamlit as st

from dashboard import charts, components, text, tiles
from dashboard.tiles import Scale
from lab import formatting
from lab.architecture import Row
from lab.data import DataCard
from lab.data.examples import Array
from lab.layers.core import Output
from lab.results import LayerView

_PER_PAGE = 128
_MOST_BARS = 5000


def show(row: Row, view: LayerView, card: DataCard) -> None:
    layer, activations = row.layer, view.activations
    detail = (layer.type, layer.summary(), f"gives {formatting.shape(row.output_shape)}")
    text.heading(layer.name, " · ".join(filter(None, detail)))
    if view.states:
        cells = st.grid(min(2, len(view.states)))
        for index, (name, steps) in enumerate(view.states.items()):
            with cells.container():
                figure = charts.heat_map(steps, f"{name.capitalize()} over time", "unit")
                components.chart(figure, f"state-{index}", 400)
    elif activations.ndim in (3, 4):
        if activations.ndim == 4:
            activations = _slice(activations, "Slice of the maps")
        _feature_maps(activations)
    elif activations.ndim == 1:
        names = (card.classes or None) if isinstance(layer, Output) else None
        title = "Probabilities" if names else "Activations"
        if len(activations) > _MOST_BARS:
            title = f"The first {_MOST_BARS:,} activations"
        components.chart(charts.bars(activations[:_MOST_BARS], title, names), "activations", 340)
    else:
        steps = activations.reshape(len(activations), -1)
        components.chart(charts.heat_map(steps, "Activations", "channel"), "activations", 400)
    if view.filters is not None:
        kernel = view.filters
        kernel = _slice(kernel, "Slice of the filters") if kernel.ndim == 5 else kernel
        _filters(kernel, in_colour=card.are_images and kernel.shape[-2] == 3)


def _slice(volume: Array, label: str) -> Array:
    last = len(volume) - 1
    return np.asarray(volume[st.slider(label, 0, last, last // 2, width=240) if last else 0])


def _page(count: int, key: str) -> range:
    pages = -(-count // _PER_PAGE)
    page = st.pagination(pages, key=f"{key}-{pages}") if pages > 1 else 1
    return range(count)[(page - 1) * _PER_PAGE : page * _PER_PAGE]


def _feature_maps(maps: Array) -> None:
    scale = Scale.of(maps)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.markdown("**Feature maps**", width="content")
        legend = st.container(width="stretch")
        stretched = st.toggle("Stretch each map", help="Brings out the weak maps.", key="stretch")
    if stretched:
        maps = maps / np.abs(maps).max(axis=(0, 1)).clip(1e-12) * scale.high
    legend.html(scale.legend(" ", "each map's peak") if stretched else scale.legend())
    channels = _page(maps.shape[-1], "maps")
    pictures = (tiles.tile(scale.paint(maps[..., index]), str(index)) for index in channels)
    st.container(key="feature-maps").html(tiles.grid(pictures, 96 if len(channels) <= 32 else 68))


def _filters(kernel: Array, in_colour: bool) -> None:
    """An image filter shows one input channel at a time. A sequence filter shows them all."""
    scale = Scale.of(np.append(kernel, -kernel))
    inputs = kernel.shape[-2]
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.markdown("**Filters**", width="content")
        if kernel.ndim == 3:
            st.html(scale.legend())
            painted = scale.paint(kernel.swapaxes(0, 1))
        elif in_colour:
            st.caption("As the colours that they respond to. Grey is zero.")
            painted = (127.5 + 127.5 * kernel.swapaxes(2, 3) / scale.high).astype(np.uint8)
        else:
            st.html(scale.legend())
            channel = 0
            if inputs > 1:
                channel = st.slider("On input channel", 0, inputs - 1, width=240)
            painted = scale.paint(kernel[:, :, channel])
    shown = _page(kernel.shape[-1], "filters")
    pictures = (tiles.tile(painted[:, :, index], str(index)) for index in shown)
    st.container(key="filters").html(tiles.grid(pictures, 46))
