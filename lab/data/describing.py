"""A data set in words."""

from collections.abc import Sequence

from lab import formatting
from lab.data.dataset import Dataset
from lab.data.examples import Array
from lab.portable.batch import OF_A_CORPUS, PADDING, SPELLED
from lab.portable.words import text_of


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
    what = _of_sequences(dataset) or what
    count = sum(map(len, dataset.indices.values())) + len(dataset.bridge)
    words = [f"{count:,} {what}{', split ' * bool(examples.splitting)}{examples.splitting}."]
    if any(encoding.get("relative", ())):
        words.append("A column that drifts is taken as its change from a window's last value.")
    if examples.extra:
        words.append(
            f"{examples.extra:,} are extra, and {len(dataset.bridge):,} of those held out."
        )
    return " ".join(words)


def _of_sequences(dataset: Dataset) -> str | None:
    encoding = dataset.card.encoding
    target, steps, level = encoding["target"], encoding["shape"][0], encoding.get("tokens")
    known = f"knowing {len(encoding.get('vocabulary', ())):,}"
    if encoding.get("method") == "glove":
        return f"sets of {steps // 2} pairs of words that meet, {known}"
    if target["kind"] in OF_A_CORPUS:
        return f"{'windows' if target['kind'] == 'next' else 'spans'} of {steps:,} {level}, {known}"
    if target["kind"] in SPELLED:
        inputs = (
            f"texts of up to {steps:,} {level}" if level else f"inputs of up to {steps:,} frames"
        )
        size = f"{dataset.card.target_steps - 1:,} {target['tokens']}"
        return f"{inputs}, with targets of up to {size} out of {len(target['vocabulary']):,}"
    return None


def columns_by_role(dataset: Dataset) -> dict[str, list[str]]:
    by_role: dict[str, list[str]] = {}
    for name, role in dataset.examples.encoding.get("roles", {}).items():
        by_role.setdefault(role, []).append(name)
    return by_role


def target_of(dataset: Dataset, index: int) -> str:
    encoding = dataset.card.encoding
    if encoding["target"]["kind"] in OF_A_CORPUS:
        return dataset.examples.name_of(index)
    if encoding["target"]["kind"] in SPELLED:
        return text_of(dataset.examples.y[index], encoding["target"])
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
