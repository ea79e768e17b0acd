"""What every page has: navigation, style, the kept draft, and refusals shown as messages."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import streamlit as st

from dashboard import components, draft, text
from dashboard.theme import ASSETS, style
from lab.errors import Refusal
from lab.jobs.errands import Errand

T = TypeVar("T")
_BUSY_SECONDS, _IDLE_SECONDS = 0.7, 3


def show(pages: list[Any]) -> None:
    logo = str(ASSETS / "logo.svg")
    # First, or the browser would fetch the page's own icon from Google as a favicon.
    st.set_page_config(page_icon=logo, layout="wide")
    page = st.navigation(pages, position="top")
    st.set_page_config(f"{page.title} · LayerLab")
    st.logo(logo)
    st.html(f"<style>{style()}</style>")
    with st.container(key="unseen"):
        draft.keep(draft.CALCULATOR if page.title == "Calculator" else draft.BUILD)
        components.preload_charts()
    if draft.is_restored():
        with showing_refusals():
            page.run()


@contextmanager
def showing_refusals() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        text.problem(str(refusal))
    except OSError as error:  # a full disk, or a run deleted while it was in view
        text.problem(f"{error.filename}: {error.strerror}." if error.filename else str(error))


def tabs(key: str, views: Mapping[str, Callable[[], None]]) -> None:
    """Only the open tab's view runs."""
    panes = st.tabs(list(views), key=key, on_change="rerun")
    for pane, view in zip(panes, views.values(), strict=True):
        if pane.open:
            with pane, showing_refusals():
                view()


def fold(label: str, view: Callable[[], None]) -> None:
    """The view runs only while it is unfolded."""
    folded = st.expander(label, key=f"fold-{label}", type="compact", on_change="rerun")
    if folded.open:
        with folded, showing_refusals():
            view()


def paged(items: list[T], size: int, key: str) -> list[T]:
    pages = -(-len(items) // size)
    if st.session_state.get(key, 1) > max(pages, 1):  # there are fewer than there were
        st.session_state[key] = 1
    page = st.pagination(pages, key=key, max_visible_pages=5) if pages > 1 else 1
    return items[(page - 1) * size : page * size]


def live(view: Callable[[], bool], key: str) -> None:
    """Redraw a view by itself: often while it returns True, and now and then otherwise."""
    flag = f"{key}-is-busy"
    was_busy = st.session_state.setdefault(flag, True)

    @st.fragment(run_every=_BUSY_SECONDS if was_busy else _IDLE_SECONDS)
    def redraw() -> None:
        with showing_refusals():
            if (is_busy := view()) != was_busy:
                st.session_state[flag] = is_busy
                st.rerun()

    redraw()


@st.fragment(run_every=0.5)
def awaiting(errand: Errand[Any], words: str) -> None:
    if errand.is_done:
        st.rerun()
    st.caption(f":shimmer[{words}]")


def empty(title: str, advice: str, page: str, action: str) -> None:
    """An empty page says what to do, and has the button."""
    with st.container(border=True, horizontal_alignment="center"):
        st.space("medium")
        st.subheader(title, anchor=False, text_alignment="center")
        st.caption(advice, text_alignment="center")
        if st.button(action, type="primary"):
            st.switch_page(f"pages/{page}.py")
        st.space("medium")
