"""Starting from what was learned elsewhere: a Pretrained layer, or an Embedding's vectors."""

from functools import partial
from pathlib import Path

import streamlit as st

from dashboard import draft, forms, text
from dashboard.views import entries
from lab.data import anchored
from lab.experiment import Experiment, setting_at, with_values
from lab.layers.backbones import BACKBONES
from lab.layers.core import Embedding
from lab.layers.pretrained import Pretrained
from lab.portable.batch import naming
from lab.portable.vectors import size_in
from lab.store import Workspace
from lab.store.borrowing import with_borrowed


def controls(layer: Pretrained, path: str) -> None:
    current = draft.current()
    titles = {name: backbone.title for name, backbone in BACKBONES.items()}
    titles |= {id: f"{name} ({id})" for id, name in entries.names_of_trained().items()}

    def change(network: str, experiment: Experiment) -> Experiment:
        fresh = {"network": network, "freeze": None, "fine_tune_after": 0, "weights_file": None}
        values = {f"{path}.{key}": value for key, value in fresh.items()}
        return with_borrowed(Workspace.default(), with_values(experiment, values))

    forms.bound(
        st.selectbox,
        f"{path}.network",
        layer.network,
        lambda network: current.edit(f"{path}.network", partial(change, network)),
        label="Network",
        options=list(dict.fromkeys([*titles, layer.network])),
        format_func=lambda name: titles.get(name, name),
        help="ImageNet weights download on first use. An earlier run's are copied.",
    )
    if not (count := len(layer.blocks)):
        return

    def freeze(blocks: int) -> None:
        values = {"freeze": None, "fine_tune_after": 0} if blocks == count else {"freeze": blocks}
        paths = {f"{path}.{key}": value for key, value in values.items()}
        current.edit(f"{path}.freeze", partial(with_values, values=paths))

    forms.bound(
        st.slider,
        f"{path}.freeze",
        layer.frozen,
        freeze,
        label="Frozen blocks",
        min_value=0,
        max_value=count,
        help="From the first. The more data you have, the fewer need to be frozen.",
    )
    if current.experiment.training.augmentation.active:
        text.caption("With augmentation, even frozen blocks run again in every epoch.")
    elif layer.frozen:
        text.caption("The frozen blocks run once over the data, and their features are kept.")


def vectors(layer: Embedding, path: str) -> None:
    current, key = draft.current(), f"{path}.vectors"

    def change(typed: str, experiment: Experiment) -> Experiment:
        given = with_values(experiment, {key: typed.strip().strip("\"'") or None})
        given = with_borrowed(Workspace.default(), anchored(given, Path.cwd()))
        if not (file := setting_at(given, key).value):
            return given
        with naming(file):
            return with_values(given, {f"{path}.output_dim": size_in(Path(file))})

    forms.bound(
        st.text_input,
        key,
        layer.vectors or "",
        lambda typed: current.edit(key, partial(change, typed)),
        label="Start from words' vectors",
        placeholder="run-3, or ~/glove.6B.50d.txt",
        help="A run that learned words, or a word2vec or GloVe text file. It sets the length.",
    )
    if layer.vectors:
        frozen = partial(current.set, f"{path}.trainable")
        forms.bound(
            st.toggle,
            f"{key}.frozen",
            not layer.trainable,
            lambda x: frozen(not x),
            label="Keep them frozen",
        )
