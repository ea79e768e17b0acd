"""Extra training data. It is read as the source was, and cannot move the source's split."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from lab.data.card import DataCard
from lab.data.examples import BRIDGE, Array, Examples, Progress, compact, fingerprints
from lab.data.split import numbered
from lab.data.unseen import named_files, read_batch
from lab.errors import Refusal
from lab.experiment import Data
from lab.portable.batch import Batch, Encoding, Skipped, described, with_width

_REPEATS = "it repeats a validation or test example"
_SHARES = "it is of a group or a time that validates or tests"


def _overlaps(batch: Batch, held_out: Encoding) -> Array:
    rules = []
    if "groups" in held_out and batch.groups is not None:
        groups = set(held_out["groups"])
        rules.append([group in groups for group in batch.groups])
    if "from" in held_out and batch.times is not None:
        rules.append((batch.times >= held_out["from"]).tolist())
    return np.asarray(np.all(rules, axis=0)) if rules else np.zeros(len(batch.x), bool)


def with_extra(
    data: Data,
    own: Examples,
    indices: dict[str, Array],
    card: DataCard,
    path: Path,
    progress: Progress,
) -> Examples:
    whole = read_batch(str(data.extra), path, card, progress)
    if card.is_of_any_length:
        assert whole.y is not None
        x, y = (max(a.shape[1], b.shape[1]) for a, b in ((own.x, whole.x), (own.y, whole.y)))
        own = replace(own, x=with_width(own.x, x), y=with_width(own.y, y))
        whole = replace(whole, x=with_width(whole.x, x), y=with_width(whole.y, y))
    held_out = np.concatenate([indices["validation"], indices["test"]])
    is_copy = np.isin(fingerprints(whole.x), fingerprints(own.x)[held_out])
    if not (is_kept := ~is_copy & ~_overlaps(whole, own.held_out)).any():
        raise Refusal("each of its examples overlaps the validation or test data.")
    batch, reasons = whole.only(is_kept), np.where(is_copy, _REPEATS, _SHARES)
    lost = zip(whole.names[~is_kept], reasons[~is_kept].tolist(), strict=True)
    skipped = batch.skipped + [Skipped(item=described(name), reason=why) for name, why in lost]
    assert batch.y is not None

    count, part = len(batch.x), numbered(indices, len(own.x))
    order = np.arange(count)[::-1]  # windows overlap, so they are held out in one stretch
    if card.kind != "windows":
        order = np.random.default_rng(data.split.seed).permutation(count)
    added = np.zeros(count, np.int8)
    added[order[: int(data.split.validation * count)]] = BRIDGE
    names = [*map(own.name_of, range(len(part))), *map(described, batch.names)]
    return replace(
        own,
        x=np.concatenate([own.x, batch.x]),
        y=np.concatenate([own.y, batch.y]),
        part=np.concatenate([part, added]),
        names=compact(np.array(names, object)),
        is_split=True,
        extra=count,
        skipped=own.skipped + [x | {"item": f"extra: {x['item']}"} for x in skipped],
        notes=own.notes + [f"In the extra data: {note}" for note in batch.notes],
        files=named_files(path, whole, card),
    )
