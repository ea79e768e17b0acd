"""A Pretrained layer's own controls: which network, and how much of it is frozen."""

from functools import partial

import streamlit as st

from dashboard import draft, forms, text
from dashboard.views import entries
from lab.experiment import Experiment, with_values
from lab.layers.backbones import BACKBONES
from lab.layers.pretrained import Pretrained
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
