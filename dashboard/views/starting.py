"""Reading the draft's data, and starting runs and sweeps from a page."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import streamlit as st

from dashboard import draft
from lab.data import Dataset, Progress
from lab.errors import Refusal
from lab.experiment import Experiment
from lab.jobs.queue import submit_run, submit_sweep
from lab.recipe import dataset_of, detached, needs_data_to_count
from lab.store import Workspace
from lab.weights import pretrained_in

CLUSTER = "cluster"  # in the session's state: where sweeps go


@contextmanager
def reading(label: str = "Reading") -> Iterator[Progress]:
    slot, shown = st.empty(), -1

    def show(done: int, total: int) -> None:
        nonlocal shown
        if (per_cent := 100 * done // total) != shown:
            slot.progress(shown := per_cent, f"{label}: {per_cent}%")

    try:
        yield show
    finally:
        slot.empty()


def dataset(experiment: Experiment, fresh: bool = False) -> Dataset:
    """Looking a large folder over for changes is too slow for every edit, so it takes `fresh`."""
    known: Dataset | None = st.session_state.get("dataset")
    key = (experiment.data, experiment.task, [x.weights_file for x in pretrained_in(experiment)])
    if fresh or known is None or st.session_state["dataset-of"] != key:
        with reading() as progress:
            known = dataset_of(experiment, Workspace.default().cache, progress)
        st.session_state.update({"dataset": known, "dataset-of": key})
    return known


def architecture(experiment: Experiment) -> Experiment:
    """The network on its own, with whatever sizes its data can give it."""
    with suppress(Refusal):
        if needs_data_to_count(experiment):
            return detached(experiment, dataset(experiment).card)
    return detached(experiment, None)


def what_if(experiment: Experiment) -> None:
    draft.named(draft.CALCULATOR).replace(architecture(experiment))
    st.switch_page("pages/calculator.py")


def train(experiment: Experiment) -> None:
    with st.spinner("Getting the data and any pretrained weights"):
        run = submit_run(Workspace.default(), experiment)
    st.switch_page("pages/runs.py", query_params={"run": run.id})


def sweep(experiment: Experiment) -> None:
    with st.spinner("Reading the data"):
        entry = submit_sweep(
            Workspace.default(), experiment, None, st.session_state.get(CLUSTER) or None
        )
    st.switch_page("pages/sweeps.py", query_params={"sweep": entry.id})
