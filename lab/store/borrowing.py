"""Copying an earlier run's layers, or its words' vectors, so that they outlive it."""

import hashlib
import io
import json
from typing import Any

import numpy as np

from lab.architecture.wiring import behind_preparation
from lab.data.locating import names_a_run
from lab.errors import Refusal, unknown
from lab.experiment import Experiment, with_values
from lab.experiment.parts import unique_name
from lab.layers import Layer
from lab.layers.backbones import BACKBONES
from lab.layers.base import INPUT, INSIDE, Weighted
from lab.layers.core import Embedding
from lab.layers.merging import Reuse
from lab.layers.pretrained import Borrowed
from lab.store.files import replacing
from lab.store.run import Run
from lab.store.workspace import Workspace
from lab.weights import pretrained_in


def with_borrowed(workspace: Workspace, experiment: Experiment) -> Experiment:
    for layer in pretrained_in(experiment):
        values: dict[str, Any] = {}
        if layer.network in BACKBONES and layer.borrowed:
            values = {"borrowed": None, "weights_file": None}
        elif not layer.blocks:
            try:
                run = workspace.find_run(layer.network)
            except Refusal:
                why = unknown("network", layer.network, BACKBONES)
                raise Refusal(f"{layer.name}: {why} Or give the id of a run here.") from None
            values = _borrow(run, layer.network)
        if values:
            paths = {f"model.layers.{layer.name}.{key}": value for key, value in values.items()}
            experiment = with_values(experiment, paths)
    for each in experiment.model.layers:
        if isinstance(each, Embedding) and each.vectors and names_a_run(each.vectors):
            path = _borrow_vectors(workspace.find_run(each.vectors))
            experiment = with_values(experiment, {f"model.layers.{each.name}.vectors": path})
    return experiment


def _borrow_vectors(run: Run) -> str:
    text = run.vectors().to_text().encode()
    name = f"{run.id}-{hashlib.sha256(text).hexdigest()[:12]}.txt"
    with replacing(path := run.workspace.private_folder(".backbones") / name) as partial:
        partial.write_bytes(text)
    return str(path)


def _borrow(run: Run, id: str) -> dict[str, Any]:
    card, weights, rows = run.card, run.weights(), run.analysis().by_name
    if card.is_of_any_length:
        raise Refusal(
            f"{id} is a run of {run.experiment.task}, so it cannot be a backbone. An Embedding can "
            "start from its words' vectors."
        )
    *layers, head = behind_preparation(run.analysis().layers, card)
    needed = set(head.inputs)
    for layer in reversed(layers):
        needed |= set(layer.inputs if layer.name in needed else ())
    layers = [layer for layer in layers if layer.name in needed]
    if any(isinstance(layer, Reuse) for layer in layers):
        raise Refusal(f"{id} shares weights between layers, so it cannot be a backbone.")
    if not any(isinstance(layer, Weighted) for layer in layers):
        raise Refusal(f"{id} has no weights before its head, so it has nothing to lend.")

    taken = {"grey", "rgb", "resize"}
    names = {INPUT: INPUT} | {layer.name: unique_name(layer.name, taken) for layer in layers}
    blocks: list[list[Layer]] = [[]]
    owner = None
    for layer in layers:
        if layer.name in rows and rows[layer.name].params and layer.family != "normalization":
            blocks += [[]] * (owner not in (None, owner := layer.name.partition(INSIDE)[0]))
        own = {"trainable": True, "optimizer": None} if isinstance(layer, Weighted) else {}
        inputs = tuple(names[name] for name in layer.inputs)
        blocks[-1].append(layer.but(name=names[layer.name], inputs=inputs, **own))

    pairs = ((*key.rpartition(".")[::2], value) for key, value in weights.items())
    arrays: Any = {f"{names[name]}.{i}": value for name, i, value in pairs if name in names}
    np.savez(content := io.BytesIO(), **arrays)
    encoding = json.dumps(card.encoding).encode()
    digest = hashlib.sha256(content.getvalue() + encoding).hexdigest()[:16]
    path = run.workspace.private_folder(".backbones") / f"{digest}.npz"
    for target, data in ((path, content.getvalue()), (path.with_suffix(".json"), encoding)):
        with replacing(target) as partial:
            partial.write_bytes(data)
    assert run.experiment.data
    borrowed = Borrowed(
        data=run.experiment.data.subject,
        split=run.experiment.data.split.model_dump_json(),
        run=id,
        takes=card.input_shape,
        are_images=card.are_images,
        blocks=tuple(map(tuple, blocks)),
    )
    return {"borrowed": borrowed.model_dump(mode="json"), "weights_file": str(path)}
