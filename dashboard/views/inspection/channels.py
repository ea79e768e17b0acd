"""What a layer's channels look for: their filters, their best patches, and inputs made for them."""

from html import escape

import numpy as np
import streamlit as st

from dashboard import components, frame, text, tiles
from dashboard.exhibits.examples import in_brief
from dashboard.tiles import Scale
from dashboard.views.inspection import choices
from dashboard.views.inspection.choices import InView
from dashboard.views.starting import reading
from lab.data.examples import Array
from lab.layers.core import Output
from lab.study import Subject, channels
from lab.study.channels import Patch

_PER_PAGE, _FILTERS_PER_PAGE = channels.AT_ONCE, 64


def view(in_view: InView) -> None:
    subject, example = in_view.subject, in_view.example
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        layer = choices.layer_menu(subject, "layer")
    layer_view, key = subject.view(layer, example), f"channels-{subject.run.id}-{layer}"
    with controls:
        st.space("stretch")
        shown = frame.paged(list(range(layer_view.activations.shape[-1])), _PER_PAGE, key)
    slot, progress = st.empty(), st.container()
    made = "" if subject.embedding else ", and an input made by gradient ascent to excite it"
    text.caption(
        f"For each channel: the nine patches of the {in_view.part} split that excite it most"
        f"{made}. Click a patch to take its example."
    )
    if layer_view.filters is not None:
        _filters(subject, layer, layer_view.filters, shown, key)
    with progress, st.spinner("Looking at the channels"):
        with reading("Searching the data") as report:
            patches = {
                x: channels.top_patches(subject, layer, in_view.part, x, progress=report)
                for x in shown
            }
        with reading("Gradient ascent") as report:
            ascents = (
                []
                if subject.embedding
                else channels.ascent(subject, layer, tuple(shown), progress=report)
            )
    cards = (
        _card(subject, layer, channel, patches[channel], ascents[place] if ascents else None)
        for place, channel in enumerate(shown)
    )
    with slot:
        components.picker(
            f'<div class="ll-channels">{"".join(cards)}</div>', "patches", choices.pick
        )


def _card(
    subject: Subject, layer: str, channel: int, patches: list[Patch], made: Array | None
) -> str:
    is_head = isinstance(subject.row(layer).layer, Output)
    title = subject.output_names[channel] if is_head else f"Channel {channel}"

    def drawn(seen: Array) -> str:
        if subject.embedding:
            return escape(in_brief(subject, seen))
        return tiles.image(
            tiles.thumbnail_of(seen[:, None] if seen.ndim == 1 else seen, subject.card)
        )

    figures = []
    for number, value, seen in patches:
        hint = escape(f"{subject.dataset.examples.name_of(number)}: {value:.3g}")
        figures.append(
            f'<figure {text.pickable(str(number))} title="{hint}">{drawn(seen)}</figure>'
        )
    found = "".join(figures) or '<p class="ll-caption">Nothing in this split excites it.</p>'
    ascent = "" if made is None else drawn(made)
    label = '<span class="ll-caption">by ascent</span>' * (made is not None)
    layout = "ll-phrases" if subject.embedding else "ll-nine"
    head = f"<b>{escape(title)}</b>{label}"
    return f'<section>{head}<div class="{layout}">{found}</div>{ascent}</section>'


def _filters(subject: Subject, layer: str, kernel: Array, chosen: list[int], pager: str) -> None:
    """An image filter shows one input channel at a time. A sequence filter shows them all."""
    scale, inputs = Scale.of(np.append(kernel, -kernel)), kernel.shape[-2]
    is_first = subject.row(layer) is next(row for row in subject.analysis.rows if row.params)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.markdown("**Filters**", width="content")
        if kernel.ndim == 5:
            last = len(kernel) - 1
            kernel = kernel[st.slider("Slice", 0, last, last // 2, width=160) if last else 0]
        if kernel.ndim == 3:
            st.html(scale.legend())
            painted = scale.paint(kernel.swapaxes(0, 1))
        elif subject.card.are_images and inputs == 3 and is_first:
            st.caption("As the colours that they respond to. Grey is zero.")
            painted = (127.5 + 127.5 * kernel.swapaxes(2, 3) / scale.high).astype(np.uint8)
        else:
            st.html(scale.legend())
            on = st.slider("On input channel", 0, inputs - 1, width=200) if inputs > 1 else 0
            painted = scale.paint(kernel[:, :, on])
        shown = frame.paged(list(range(kernel.shape[-1])), _FILTERS_PER_PAGE, f"filters-{layer}")
    pictures = (tiles.tile(painted[:, :, x], str(x), str(x), x in chosen) for x in shown)
    components.picker(
        tiles.grid(pictures, 46),
        "filters",
        lambda id: st.session_state.update({pager: int(id) // _PER_PAGE + 1}),
    )
