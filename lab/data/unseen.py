"""Other data for a trained run, read the way that it read its own."""

from pathlib import Path

from lab.data.card import DataCard
from lab.data.examples import Array, Examples, compact
from lab.data.sources import cached
from lab.data.synthetic import MAKERS
from lab.errors import Refusal
from lab.portable.batch import Batch, Progress, naming, quietly, real_steps


def read_batch(source: str, path: Path, card: DataCard, progress: Progress = quietly) -> Batch:
    from lab.portable import arrays, inputs  # they load pandas

    if source not in MAKERS:
        return inputs.read(path, card.encoding, True, progress)
    if card.kind == "text":
        raise Refusal("this run reads text, and these are arrays.")
    batch = arrays.read_new(MAKERS[source](), card.encoding, True)
    return inputs.with_known_targets(batch, card.encoding["target"]["kind"])


def named_files(path: Path, batch: Batch, card: DataCard) -> list[str]:
    """Those outside a source that it names."""
    from lab.portable.listing import is_table

    is_listing = is_table(path.name) and "file" in card.encoding
    names = [*batch.names, *(each["item"] for each in batch.skipped)] if is_listing else []
    return [str(path.parent / name) for name in names]


def read_labelled(source: str, card: DataCard, cache: Path) -> Examples:
    """With their classes numbered as the run numbers them."""

    def read(path: Path) -> tuple[object, Examples]:
        batch = read_batch(source, path, card)
        assert batch.y is not None and batch.part is not None
        return card.encoding, Examples(
            *(batch.x, batch.y, batch.part, [*card.labels], [*card.classes], card.are_images),
            skipped=batch.skipped,
            names=compact(batch.names),
            files=named_files(path, batch, card),
        )

    return cached(source, cache, [card.encoding], read)


def first_example(path: Path, card: DataCard) -> Array:
    from lab.portable import inputs

    with naming(path):
        x = inputs.read(path, card.encoding).x[:1]
    example: Array = x[0, : real_steps(x)[0]] if card.is_of_any_length else x[0]
    return example
