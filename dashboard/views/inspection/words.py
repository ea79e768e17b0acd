"""A run's vectors for words: neighbours, analogies, a map, and files."""

from functools import partial
from typing import Any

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

_NEIGHBOURS, _LABELLED = 8, 120


def view(in_view: InView) -> None:
    subject = in_view.subject
    found, key = words.vectors(subject), f"word-{subject.run.id}"
    left, right = st.columns([2, 5], gap="medium")
    word, near = None, dict[str, float]()
    with left:
        st.session_state.setdefault(key, found.words[min(len(found.words), 5000) // 25])
        typed = st.text_input("Find a word", key=key, max_chars=100, icon=":material/search:")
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
        components.chart(_map(found, xy, word, near), "word-map", 600, pick)
        text.caption(
            "Drag to zoom, and click a word to find it. A rare word is ringed at its nearest."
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


def _map(found: Vectors, xy: Array, word: str | None, near: dict[str, float]) -> Figure:
    def dots(places: list[int], color: str, mode: str, size: int) -> dict[str, Any]:
        x, y = xy[places].astype(float).round(2).T.tolist()
        return {
            "x": x,
            "y": y,
            "text": [plain(found.words[place]) for place in places],
            "customdata": places,
            "mode": mode,
            "textposition": "top center",
            "textfont": {"color": color, "size": size + 6},
            "hoverinfo": "text",
            "marker": {"color": color, "size": size},
        }

    close = [
        place for x in [*near, *[word] * bool(word)] if (place := found.place_of(x or "")) < len(xy)
    ]
    others = [place for place in range(len(xy)) if place not in close]
    traces = [
        dots(others, palette.translucent(palette.BLUE, 0.5), "markers", 5),
        dots(others[:: 1 + len(others) // _LABELLED], palette.GREY, "text", 5),
        dots(close, palette.RED, "markers+text", 7),
        *([scatters.ring(words.place_on(xy, found, word))] if word else []),
    ]
    bare, title = {"visible": False}, f"The {len(xy):,} commonest of {len(found.words):,} words"
    return scatters.plane(traces, title, xaxis=bare, yaxis=bare, showlegend=False, uirevision=word)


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
