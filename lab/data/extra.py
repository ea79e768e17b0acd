"""Extra training data. It is read as the source was, and cannot move the source's split."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from lab.data.card import DataCard
from lab.data.examples import BRIDGE, Array, Examples, Progress, compact, fingerprints
from lab.data.unseen import named_files, read_batch
from lab.errors import Refusal
from lab.experiment import Data
from lab.portable.batch import Skipped, described


def with_extra(
    data: Data,
    own: Examples,
    indices: dict[str, Array],
    card: DataCard,
    path: Path,
    progress: Progress,
) -> Examples:
    whole = read_batch(str(data.extra), path, card, progress)
    held_out = np.concatenate([indices["validation"], indices["test"]])
    is_copy = np.isin(fingerprints(whole.x), fingerprints(own.x)[held_out])
    if is_copy.all():
        raise Refusal("each of its examples repeats a validation or test example.")
    batch, reason = whole.only(~is_copy), "it repeats a validation or test example"
    skipped = batch.skipped + [
        Skipped(item=described(x), reason=reason) for x in whole.names[is_copy]
    ]
    assert batch.y is not None

    count, part = len(batch.x), np.array(own.part)
    for number, members in enumerate(indices.values()):
        part[members] = number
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
