"""One example through the layers, and what one of them made of it."""

from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from dashboard import charts, components, frame, text
from dashboard.exhibits import curves, journey, maps
from dashboard.exhibits.canvas import Canvas
from dashboard.tiles import Scale
from dashboard.views.inspection import choices
from dashboard.views.inspection.choices import InView, Side
from lab import formatting
from lab.architecture.sight import sights
from lab.data.examples import Array
from lab.errors import Refusal
from lab.layers.core import Output
from lab.results import LayerView, strengths
from lab.study import channels

_PER_PAGE, _MOST_BARS = 64, 2048


class _Seen(NamedTuple):
    side: Side
    layer: str
    view: LayerView
    parameter: str  # in the URL. A run before and after training shares one, and one order.

    @property
    def maps(self) -> Array | None:
        """Traces, pictures or volumes, by channel."""
        values = self.view.unpadded
        if values.ndim == 1 or self.view.directions:
            return None
        return values.reshape(-1, *values.shape[-3:]) if values.ndim > 4 else values


class _Controls(NamedTuple):
    is_sorted: bool = True
    is_stretched: bool = False
    depth: int = 0
    first: int = 0  # of the page
    size: int = 0


def view(in_view: InView) -> None:
    sides, seen, is_long = in_view.sides, list[_Seen](), False
    for place, side in enumerate(sides):
        parameter = "layer" if side.subject.run == in_view.subject.run else "other_layer"
        name = choices.layer(side.subject, parameter, seen[0].layer if seen else None)
        if sides[1:]:
            text.label(side.label)
        key, chosen = "journey" + "-beside" * place, side.subject.row(name).name
        items = journey.items_for(side.subject, name)
        if journey.is_long(items):
            is_long = True
            items = (
                items if st.session_state.get("every-layer") else journey.in_brief(items, chosen)
            )
        html = journey.html(side.subject, side.example, items)
        components.picker(html, key, partial(_choose, parameter), chosen)
        seen.append(_Seen(side, name, side.subject.view(name, side.example), parameter))
    hint = " A block shows its last layer, and unfolds." * bool(in_view.subject.analysis.blocks)
    with st.container(horizontal=True, vertical_alignment="center"):
        text.caption(f"Each layer's strongest channels. Click one to look inside it.{hint}")
        if is_long:
            st.toggle("Every layer", key="every-layer", help="Off, it shows the last at each size.")
    for cell, each in zip(st.columns(len(seen), gap="medium"), seen, strict=True):
        with cell:
            _heading(each, len(seen) > 1)
    with st.container():
        controls = _controls(seen)
    for place, cell in enumerate(st.columns(len(seen), gap="medium")):
        with cell:
            _layer(seen[place], seen[0], controls, "-beside" * place)
    if flows := {each.side.label: each.view.directions for each in seen if each.view.directions}:
        components.chart(curves.gradient_flow(flows), "gradient-flow", 280)
        text.caption(
            "A gradient of size 1 on the last hidden state is sent back through time. Where the "
            "line has fallen far, a step has little to teach the layer: the gradient has vanished."
        )


def _choose(parameter: str, name: str) -> None:
    st.query_params[parameter] = name


def _heading(seen: _Seen, is_paired: bool) -> None:
    row = seen.side.subject.row(seen.layer)
    details = (row.layer.type, row.layer.summary(), f"gives {formatting.shape(row.output_shape)}")
    text.heading(row.name, seen.side.label if is_paired else " · ".join(filter(None, details)))


def _controls(seen: list[_Seen]) -> _Controls:
    shapes = [each.maps.shape for each in seen if each.maps is not None]
    kept: dict[str, Any] = {"persist_state": "session"}
    if not shapes:
        has_gates = any(len(x.states) > 1 for each in seen for x in each.view.directions.values())
        return _Controls(
            is_stretched=has_gates and st.toggle("Stretch each gate", key="gates-stretch", **kept)
        )
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        is_sorted = st.toggle("Strongest first", True, key="sorted", **kept)
        is_stretched = st.toggle(
            "Stretch each", key="stretch", help="Brings out weak maps.", **kept
        )
        depth = 0
        if (last := max(shape[0] - 1 if len(shape) == 4 else 0 for shape in shapes)) > 0:
            depth = st.slider("Slice", 0, last, (last + 1) // 2, key=f"slice-{last}", width=180)
        st.space("stretch")
        count = max(shape[-1] for shape in shapes)
        first = frame.paged(list(range(count)), _PER_PAGE, f"maps-{count}")[0]
    size = 84 if count <= 32 and len(seen) == 1 else 62
    return _Controls(is_sorted, is_stretched, depth, first, size)


def _layer(seen: _Seen, first: _Seen, controls: _Controls, key: str) -> None:
    subject, values = seen.side.subject, seen.view.unpadded
    row = subject.row(seen.layer)
    if subject.analysis.sources[1:] and row.name in sights(subject.analysis):
        [answer] = subject.answer(seen.side.example)
        text.caption(f"It is in the decoder, so its steps write the answer: {answer}")
    if seen.view.directions:
        canvas, source = Canvas.of(subject, seen.side.example), row.layer.inputs[0]
        html = maps.gates(
            canvas, subject.footprint(source), seen.view.directions, controls.is_stretched
        )
        components.picker(html, f"gates{key}")
        return
    if seen.maps is not None:
        leader = first if first.parameter == seen.parameter else seen
        order = np.arange(values.shape[-1])
        if controls.is_sorted:
            order = np.argsort(-strengths(leader.view.unpadded), kind="stable")
        _maps(seen, seen.maps, order.tolist(), controls, key)
    else:
        names = subject.output_names if isinstance(row.layer, Output) else None
        title = "Probabilities" if names and subject.card.classes else "Activations"
        if len(values) > _MOST_BARS:
            title, names = f"The first {_MOST_BARS:,} activations", None
        components.chart(charts.bars(values[:_MOST_BARS], title, names), f"activations{key}", 320)
    dead, tried = _dead(seen)
    if dead:
        noun, verb = "units" if seen.maps is None else "channels", "are" if len(dead) > 1 else "is"
        count = f"{len(dead):,} of {values.shape[-1]:,} {noun} {verb}"
        text.caption(f"{count} dead: flat on all of the {tried} training examples that were tried.")


def _maps(seen: _Seen, values: Array, order: list[int], controls: _Controls, key: str) -> None:
    subject, state = seen.side.subject, f"channel-{seen.parameter}"
    where, picked = (subject.run.id, subject.row(seen.layer).name), st.session_state.get(state)
    shown = order[controls.first :][:_PER_PAGE] or order[:_PER_PAGE]
    channel = picked[1] if picked and picked[0] == where else shown[0]
    footprint = subject.footprint(seen.layer) if values.ndim == seen.view.activations.ndim else None
    depth, is_volume = min(controls.depth, len(values) - 1), values.ndim == 4
    centre = round(footprint.axes[0].centre[depth]) if footprint and is_volume else None
    canvas, scale = Canvas.of(subject, seen.side.example, centre), Scale.of(values)
    stage = maps.stage(canvas, footprint, values[..., channel], channel, depth)
    grid = maps.grid(
        values[depth] if is_volume else values,
        *(shown, channel, _dead(seen)[0], None if controls.is_stretched else scale, controls.size),
    )
    legend = scale.legend() * (values.ndim > 2 and not controls.is_stretched)
    components.picker(
        f'{stage}<div class="ll-maps">{grid}{legend}</div>',
        f"feature-maps{key}",
        lambda id: st.session_state.update({state: (where, int(id))}),
    )


def _dead(seen: _Seen) -> tuple[set[int], int]:
    subject = seen.side.subject
    with suppress(Refusal):  # its data may be gone
        found = channels.dead(subject)
        return set(found.channels.get(subject.row(seen.layer).name, ())), found.tried
    return set(), 0
