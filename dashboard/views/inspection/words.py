"""A run's vectors for words: neighbours, analogies, a map, and files."""

from collections.abc import Container
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from dashboard import components, frame, palette, text, uploads
from dashboard.charts import Figure, plain
from dashboard.exhibits import scatters, scores
from dashboard.views.inspection.choices import InView
from lab.data.examples import Array
from lab.jobs.inspector import side_by_side
from lab.portable.vectors import Vectors
from lab.study import words
from lab.study.subject import Subject
from lab.tasks import analogies

_NEIGHBOURS, _CLOSE = 8, 60
_LABEL = (0.11, 0.04)  # its width and height, as shares of the map's


def view(in_view: InView) -> None:
    subject = in_view.subject
    found, key = words.vectors(subject), f"word-{subject.run.id}"
    left, right = st.columns([2, 5], gap="medium")
    word, near = None, dict[str, float]()
    with left:
        st.session_state.setdefault(key, found.words[min(len(found.words), 5000) // 25])
        typed = st.text_input(
            "Find a word",
            key=key,
            on_change=lambda: st.session_state.update({"close-up": True}),
            max_chars=100,
            icon=":material/search:",
        )
        with st.container(), frame.showing_refusals():
            if typed.strip():
                near, word = found.near([typed.strip()], count=_NEIGHBOURS), typed.strip()
                _cosines(near)
        with frame.showing_refusals():
            _analogy(found)
    frame.fold("Score a file of analogies", partial(_score, subject))
    with st.container(horizontal=True):
        for name, has_header in (("word2vec", True), ("GloVe", False)):
            content, file = (
                partial(found.to_text, has_header),
                f"{subject.run.id}-{name.lower()}.txt",
            )
            st.download_button(f"Save as {name} text", content, file, icon=":material/download:")

    def pick(event: components.Event) -> None:
        st.session_state[key] = found.words[event["point"]]

    with right, frame.showing_refusals():
        with st.spinner("Arranging the words by t-SNE", show_time=True):
            xy = words.mapped(found)
        is_close = st.toggle("Close up", key="close-up")
        components.chart(_map(found, xy, word, near, is_close), "word-map", 560, pick)
        text.caption(
            "Click a word to find it. Its neighbours are red. A word too rare for the map is "
            "ringed at its nearest."
        )


def _cosines(near: dict[str, float]) -> None:
    st.html("".join(text.share(word, cosine, f"{cosine:.2f}") for word, cosine in near.items()))


def _analogy(found: Vectors) -> None:
    typed = st.text_input(
        "Analogy",
        key="analogy",
        placeholder="man king woman",
        max_chars=300,
        help="Three words: the first is to the second as the third is to what?",
    )
    if len(given := typed.replace(",", " ").replace(":", " ").split()) == 3:
        a, b, c = given
        text.caption(f"{a} is to {b} as {c} is to")
        _cosines(found.analogy(a, b, c, 5))
    elif given:
        text.caption("It takes three words.")


def _map(
    found: Vectors, xy: Array, word: str | None, near: Container[str], is_close: bool
) -> Figure:
    """Close up, it has the few words round the chosen one."""

    def dots(places: list[int], color: str, mode: str, size: int = 5) -> dict[str, Any]:
        x, y = xy[places].astype(float).round(2).T.tolist()
        return {
            "x": x,
            "y": y,
            "text": [plain(found.words[place]) for place in places],
            "customdata": places,
            "mode": mode,
            "textposition": "top center",
            "hoverinfo": "text",
            "marker": {"color": color, "size": size},
        }

    centre = words.place_on(xy, found, word) if word else xy[:0]
    shown = list(range(len(xy)))
    if word and is_close:
        shown = np.argsort(np.linalg.norm(xy - centre, axis=1))[:_CLOSE].tolist()
    traces = [
        dots(shown, palette.translucent(palette.BLUE, 0.5), "markers"),
        dots([place for place in shown if found.words[place] in near], palette.RED, "markers", 8),
        dots(
            _with_room(
                xy,
                sorted(shown, key=lambda x: (found.words[x] != word, found.words[x] not in near)),
            ),
            palette.GREY,
            "text",
        ),
        scatters.ring(centre),
    ]
    bare, title = {"visible": False}, f"The {len(xy):,} commonest of {len(found.words):,} words"
    title = f"Round {word}" if word and is_close else title
    return scatters.plane(traces, title, xaxis=bare, yaxis=bare, showlegend=False, uirevision=title)


def _with_room(xy: Array, places: list[int]) -> list[int]:
    """Those that can be named without covering an earlier one's name."""
    scaled, named = xy / np.ptp(xy[places], axis=0).clip(1e-9) / _LABEL, list[int]()
    for place in places:
        if not (abs(scaled[named] - scaled[place]) < 1).all(axis=1).any():
            named.append(place)
    return named


def _score(subject: Subject) -> None:
    hint = "Four words on a line. A line that starts with a colon names a section."
    if not (upload := st.file_uploader(hint, key="analogies")):
        return
    with st.spinner("Answering"):
        if st.session_state.get("scored-analogies", (None,))[0] != (
            key := (subject, upload.file_id)
        ):
            path = uploads.saved([upload], "analogies")
            st.session_state["scored-analogies"] = (
                key,
                analogies.score(words.vectors(subject), path),
            )
    result = st.session_state["scored-analogies"][1]
    left, right = st.columns(2, gap="large")
    with left:
        st.html(scores.by_name(side_by_side(result)))
        text.caption(
            f"It knows the words of {result['examples']:,} questions. Trivial: {result['trivial']}."
        )
        text.skipped(result["skipped"])
    right.html(scores.by_name(result["breakdown"]))
