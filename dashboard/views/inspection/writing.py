"""The tabs of a network that writes."""

from html import escape

import numpy as np
import streamlit as st

from dashboard import components, frame, text
from dashboard.exhibits import writing
from dashboard.exhibits.canvas import Canvas
from dashboard.views import decoding
from dashboard.views.inspection import choices
from dashboard.views.inspection.choices import InView
from dashboard.views.starting import reading
from lab.data.describing import target_of
from lab.jobs.writing import written
from lab.portable.decoding import Decoding
from lab.study import sequences
from lab.tasks.steps import likeliest

_PER_PAGE, _ANSWERS = 15, 5


def write(in_view: InView) -> None:
    subject = in_view.subject
    prompt = st.text_area(
        "Prompt", key="prompt", placeholder="Type a start, then press Ctrl+Enter.", max_chars=5000
    )
    options = decoding.options(subject.card)
    with st.spinner("Writing"):
        whole = written(subject.run, prompt, **options)
    own, rest = escape(prompt), escape(whole.removeprefix(prompt))
    st.html(f'<p class="ll-written ll-page"><b>{own}</b>{rest}</p>')


def surprise(in_view: InView) -> None:
    for number, side in enumerate(in_view.sides):
        subject, ids = side.subject, side.subject.unpadded(side.example)
        if len(ids) < 2:
            return text.caption("It takes two tokens or more to be surprised.")
        chances, encoding = sequences.chances(subject, side.example), subject.card.encoding
        bits = -np.log2(chances[np.arange(len(ids) - 1), ids[1:]].clip(1e-30))
        picked = st.session_state.get("token", (None, 0))
        place = picked[1] if picked[0] == (own := ids.tobytes()) else int(bits.argmax()) + 1
        text.label(f"{side.label}: {bits.mean():.2f} bits for each of these {encoding['tokens']}")
        components.picker(
            writing.surprise(ids, bits, encoding, place),
            f"surprise-{number}",
            lambda id, own=own: st.session_state.update(token=(own, int(id))),  # type: ignore[misc]
        )
        [token] = writing.names_of([ids[place]], encoding, "")
        text.caption(
            f"The redder, the less expected. Click one. "
            f"“{token}” took {bits[place - 1]:.1f} bits, where it expected:"
        )
        expected = list(likeliest(chances[place - 1], encoding).items())[:_ANSWERS]
        st.html("".join(text.share(writing.visible(x), share) for x, share in expected), width=360)


def _search(in_view: InView) -> sequences.Search:
    how = Decoding(**decoding.options(in_view.subject.card))
    with st.spinner("Searching"):
        return sequences.search(in_view.subject, in_view.example, how)


def _answers(in_view: InView, found: sequences.Search) -> None:
    subject, number = in_view.subject, in_view.number
    truth = None if number is None else target_of(subject.dataset, number)
    text.label("The best answers")
    st.html(writing.answers(found.answers[:_ANSWERS], subject.card.encoding["target"], truth))


def beam(in_view: InView) -> None:
    subject, found = in_view.subject, _search(in_view)
    target, best = subject.card.encoding["target"], found.answers[0]
    figure, height = writing.tree(found, target)
    components.chart(figure, "beam", height)
    text.caption(
        "Each step keeps the likeliest prefixes. Blue is the winner, and a square ends an answer."
    )
    left, right = st.columns([3, 2], gap="medium")
    with right:
        _answers(in_view, found)
    with left:
        source = Canvas.of(subject, in_view.example).tokens
        for name, shares in (maps := sequences.attention(subject, in_view.example, best)).items():
            figure, height = writing.attention(name, shares, source, best, target)
            components.chart(figure, f"attention-{list(maps).index(name)}", height)
        if not maps:
            text.caption(
                "Its decoder sees one summary of the source. Add a CrossAttention for a map."
            )


def frames(in_view: InView) -> None:
    subject = in_view.subject
    chances, target = sequences.chances(subject, in_view.example), subject.card.encoding["target"]
    figure, height = writing.frames(chances, target)
    components.chart(figure, "frames", height)
    st.html(writing.collapsing(chances.argmax(axis=1), target))
    left, right = st.columns([2, 3], gap="medium")
    with left:
        found = _search(in_view)
        text.caption("A beam adds up all the paths to a text, so it can beat the likeliest path.")
    with right:
        _answers(in_view, found)


def mistakes(in_view: InView) -> None:
    subject, part = in_view.subject, in_view.part
    how = Decoding(**decoding.options(subject.card))
    with st.container(), reading(f"Answering the {part} split") as progress:
        wrong, tried = sequences.mistakes(subject, part, how, progress=progress)
    text.label(
        f"{len(wrong):,} of {tried:,} {part} examples are wrong"
        + ". The most confident come first" * bool(wrong)
    )
    if not wrong:
        return
    if wrong[0].blame:
        missed = sum(each.blame == "search" for each in wrong)
        text.caption(
            f"The search is to blame for {missed:,}, where the target ranks above the answer and a "
            f"wider beam would help. The model is to blame for the other {len(wrong) - missed:,}."
        )
        if missed and st.toggle("Only the search's", key="searchs"):
            wrong = [each for each in wrong if each.blame == "search"]
    slot, shown = st.container(), frame.paged(wrong, _PER_PAGE, f"misspelt-{part}")
    with slot:
        components.picker(
            writing.mistakes(subject, shown, in_view.number), "mistakes", choices.pick
        )
