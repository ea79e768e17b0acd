"""A data set in words."""

from collections.abc import Sequence

from lab import formatting
from lab.data.dataset import Dataset
from lab.data.examples import Array
from lab.portable.batch import PADDING


def summary(dataset: Dataset) -> str:
    """What one example is, and how they were split."""
    examples, encoding = dataset.examples, dataset.card.encoding
    first, last = encoding["shape"][0], encoding["shape"][-1]
    channels = f"{last:,} channel{'s' * (last > 1)}"
    known = len(encoding.get("vocabulary", ()))
    what = {
        "images": f"pictures of {formatting.shape(encoding['shape'])}",
        "arrays": f"arrays of {formatting.shape(encoding['shape'])}",
        "table": f"rows of {first:,} numbers",
        "text": f"texts of up to {first:,} {encoding.get('tokens')}, knowing {known:,}",
        "windows": f"windows of {first:,} steps and {channels}",
        "audio": f"sounds at {encoding.get('rate', 0):,} Hz, up to {first:,} steps of {channels}",
    }.get(encoding["kind"], f"recordings of up to {first:,} steps and {channels}")
    count = sum(map(len, dataset.indices.values())) + len(dataset.bridge)
    words = [f"{count:,} {what}{', split ' * bool(examples.splitting)}{examples.splitting}."]
    if any(encoding.get("relative", ())):
        words.append("A column that drifts is taken as its change from a window's last value.")
    if examples.extra:
        words.append(
            f"{examples.extra:,} are extra, and {len(dataset.bridge):,} of those held out."
        )
    return " ".join(words)


def columns_by_role(dataset: Dataset) -> dict[str, list[str]]:
    by_role: dict[str, list[str]] = {}
    for name, role in dataset.examples.encoding.get("roles", {}).items():
        by_role.setdefault(role, []).append(name)
    return by_role


def target_of(dataset: Dataset, index: int) -> str:
    return in_words(dataset.examples.y[index], dataset.examples.classes)


def in_words(y: Array, classes: Sequence[str]) -> str:
    """One example's target."""
    if not y.ndim:
        return classes[int(y)]
    if classes:
        return ", ".join(name for name, says in zip(classes, y, strict=True) if says == 1) or "none"
    return "; ".join(f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}" for value in y[:6])


def unpadded(example: Array) -> Array:
    return example[example[:, 0] != PADDING] if example.ndim == 2 else example
