"""What a network's frozen first layers make of the data. It is computed once, and kept."""

import hashlib
from math import prod

import numpy as np
import psutil

from lab.backends import backend
from lab.data.examples import Array, Progress
from lab.engine.batches import padded, scoring_size
from lab.engine.network import Network
from lab.engine.state import on_device
from lab.layers.base import INPUT
from lab.recipe import Recipe
from lab.store.files import replacing

_SHARE_OF_MEMORY, _FILES_KEPT = 0.2, 8


def frozen_depth(network: Network, recipe: Recipe) -> int:
    """How many of its first layers always give the same one tensor, which is worth keeping."""
    if recipe.experiment.training.augmentation.active or recipe.task.layout:
        return 0
    layers, rows, depth, macs = network.layers, recipe.analysis.by_name, 0, 0
    room = _SHARE_OF_MEMORY * psutil.virtual_memory().total / 4 / len(recipe.dataset.examples.x)
    last_read = {name: place for place, layer in enumerate(layers) for name in layer.inputs}
    reach, is_masked = last_read[INPUT], {INPUT: False}  # the last reader of any earlier tensor
    for place, layer in enumerate(layers[:-1]):
        row = rows.get(layer.name)
        applied = row.applied if row else layer
        if applied.is_random or network.built[applied.name].trainable_weights:
            break
        masks = (is_masked[name] or None for name in layer.inputs)
        is_masked[layer.name] = applied.makes_mask or bool(applied.mask_after(*masks))
        macs += (row and row.macs) or 0
        is_alone = reach <= place and not is_masked[layer.name]
        if row and macs and is_alone and prod(row.output_shape or ()) <= room:
            depth = place + 1
        reach = max(reach, last_read.get(layer.name, 0))
    is_reused = any(getattr(layer, "layer", None) for layer in layers)
    return 0 if is_reused else depth


def features_key(network: Network, recipe: Recipe, depth: int) -> str:
    frozen = network.layers[:depth]
    digest = hashlib.sha256(repr((recipe.dataset.card.digest, frozen)).encode())
    for layer in frozen:
        for variable in network.built[layer.name].weights:
            digest.update(variable.numpy().tobytes())
    return digest.hexdigest()[:16]


def features(network: Network, recipe: Recipe, depth: int, key: str, progress: Progress) -> Array:
    cache, x = recipe.dataset.cache, recipe.dataset.examples.x
    if (file := cache and cache / f"features-{key}.npy") and file.exists():
        file.touch()
        return np.asarray(np.load(file, mmap_mode="r"))
    frozen = network.layers[:depth]
    shape = recipe.analysis.by_name[frozen[-1].name].output_shape or ()
    values = [variable.numpy() for variable in network.variables]
    # As constants, the weights are folded and laid out once, which can halve the time.
    forward = backend.compiled(lambda x: network.apply(on_device(values), x, frozen), False)
    result = np.empty((len(x), *shape), np.float32)
    rows = padded(np.arange(len(x)), scoring_size(len(x), recipe.analysis, recipe.batch_size))
    for done, row in enumerate(rows):
        progress(done, len(rows))
        result[row] = forward(x[row])
    if cache and file:
        kept = sorted(cache.glob("features-*.npy"), key=lambda each: -each.stat().st_mtime)
        for old in kept[_FILES_KEPT - 1 :]:
            old.unlink(missing_ok=True)
        with replacing(file) as partial:
            np.save(partial, result)
    return result
