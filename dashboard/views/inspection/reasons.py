"""Which parts of the example drove the answer."""

from html import escape

import streamlit as st

from dashboard import components, text
from dashboard.exhibits.canvas import Canvas
from dashboard.views.inspection import choices
from dashboard.views.inspection.choices import InView, Side
from dashboard.views.starting import reading
from lab.data.examples import Array
from lab.errors import Refusal
from lab.study import attribution

_MEANINGS = {
    "Grad-CAM": "Where the layer's maps speak for it.",
    "Occlusion": "What is lost when a part is taken away. Orange spoke for it, and blue against.",
    "Saliency": "Each part's share of the evidence, by integrated gradients.",
    "Plain saliency": "The gradient's size: where a small change would matter most.",
}


def view(in_view: InView) -> None:
    subject, example = in_view.subject, in_view.example
    names, depth, layer = subject.output_names, None, None
    layers = [row.name for row in attribution.grad_cam_layers(subject)]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        answer = names.index(next(iter(subject.answer(example))))
        key = f"explained-{subject.run.id}-{in_view.number}-{answer}"
        name = names[choices.output(subject, "Evidence for", answer, key)]
        if layers:
            key = f"grad-cam-{subject.run.id}"
            layer = st.selectbox("Grad-CAM at", layers, len(layers) - 1, key=key, width=260)
        if example.ndim == 4 and (last := len(example) - 1):
            depth = st.slider("Slice", 0, last, (last + 1) // 2, width=200)
        is_plain = st.toggle("Plain saliency", key="plain", help=_MEANINGS["Plain saliency"])
    for place, side in enumerate(in_view.sides):
        if in_view.sides[1:]:
            text.label(side.label)
        slot = st.empty()
        heats = _heats(side, name, layer if side.subject.run == subject.run else None, is_plain)
        with slot:
            html = _panels(Canvas.of(side.subject, side.example, depth), heats)
            components.picker(html, "reasons" + "-beside" * place)


def _heats(side: Side, name: str, layer: str | None, is_plain: bool) -> dict[str, Array]:
    subject, example = side.subject, side.example
    if name not in subject.output_names:
        raise Refusal(f'{subject.run.id} has no output "{name}".')
    output, heats = subject.output_names.index(name), {}
    with st.spinner("Taking gradients"):
        if layers := attribution.grad_cam_layers(subject):
            heats["Grad-CAM"] = attribution.grad_cam(
                subject, example, output, layer or layers[-1].name
            )
    with reading("Integrating gradients") as progress:
        heat = attribution.saliency(subject, example, output, is_plain, progress=progress)
        heats["Plain saliency" if is_plain else "Saliency"] = heat
    with reading("Covering each part in turn") as progress:
        heats["Occlusion"] = attribution.occlusion(subject, example, output, progress=progress)
    return heats


def _panels(canvas: Canvas, heats: dict[str, Array]) -> str:
    panels = []
    for method in filter(heats.__contains__, _MEANINGS):
        heat = heats[method]
        below = (
            canvas.legend(heat) if heat.any() else '<p class="ll-caption">It is 0 everywhere.</p>'
        )
        panels.append(
            f'<div data-method="{method}"><b>{method}</b>{canvas.html(heat)}{below}'
            f'<p class="ll-caption">{escape(_MEANINGS[method])}</p></div>'
        )
    is_wide = canvas.is_text or canvas.example.ndim == 2
    return (
        f'<div class="ll-reasons ll-{"stacked" if is_wide else "abreast"}">{"".join(panels)}</div>'
    )
