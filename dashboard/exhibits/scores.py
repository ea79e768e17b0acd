"""Tables of how well a split was answered."""

from collections import Counter
from html import escape
from typing import Any

from dashboard import palette, text
from lab import formatting
from lab.study.errors import Marked
from lab.study.intervals import Estimate

MOST_CLASSES = 24


def interval(estimate: Estimate) -> str:
    if estimate.high == float("inf"):
        return "–"
    return f"{formatting.score(estimate.low)} to {formatting.score(estimate.high)}"


def overall(marked: Marked) -> str:
    baseline = marked.baseline()
    rows = (
        (name, f"<b>{formatting.score(x.value)}</b>", interval(x), formatting.score(baseline[name]))
        for name, x in marked.scores().items()
    )
    return text.table(["", ">network", ">95% interval", ">trivial"], rows)


def about(marked: Marked) -> str:
    subject = marked.subject
    words = f"On {len(marked.y):,} {marked.part} examples. Trivial: {subject.task.trivial}."
    if marked.part == "validation":
        words += " This split chose the epoch, which flatters a little."
    if "window" in subject.card.encoding or subject.dataset.data.group:
        words += " The intervals take the examples as independent, so here they are too narrow."
    return words


def by_name(rows: dict[str, dict[str, Any]]) -> str:
    headings = ["", *(f">{title}" for title in next(iter(rows.values())))]
    return text.table(
        headings, ([escape(k), *map(formatting.figure, x.values())] for k, x in rows.items())
    )


def confusion(marked: Marked, chosen: tuple[int, int] | None = None) -> str:
    """A cell's shade is its share of the row. Of many classes, the most confused are shown."""
    counts, classes = marked.confusion(), marked.subject.card.classes
    totals, shown = Counter(marked.y.tolist()), set(range(len(classes)))
    if len(classes) > MOST_CLASSES:
        shown = set()
        for pair, _ in sorted(counts.items(), key=lambda x: (x[0][0] == x[0][1], -x[1])):
            shown |= set(pair) if len(shown | set(pair)) <= MOST_CLASSES else set()
    order = sorted(shown)

    def cell(real: int, said: int) -> str:
        if not (count := counts[real, said]):
            return "<td></td>"
        share = count / totals[real]
        color = palette.BLUE if real == said else palette.RED
        tint = palette.translucent(color, round(0.08 + 0.62 * share**0.6, 2))
        marks = text.pickable(f"{real} {said}", (real, said) == chosen)
        title = f"{count:,} of {classes[real]} ({share:.0%}) taken for {classes[said]}"
        return (
            f'<td {marks} title="{escape(title)}" '
            f'style="background:{tint}">{count if count < 10_000 else formatting.count(count)}</td>'
        )

    def label(index: int) -> str:
        name = escape(classes[index])
        return f'<th title="{name}"><span>{name}</span></th>'

    is_upright = len(order) > 3 and max(len(classes[index]) for index in order) > 3
    body = "".join(
        f"<tr>{label(real)}{''.join(cell(real, said) for said in order)}</tr>" for real in order
    )
    more = f'<p class="ll-caption">The {len(order)} most confused of {len(classes):,} classes.</p>'
    return (
        f'<table class="ll-confusion" style="--count:{len(order)}"><thead class="'
        f'{"ll-upright" * is_upright}"><tr><th class="ll-caption">answer →<br>true ↓</th>'
        f"{''.join(map(label, order))}</tr></thead><tbody>{body}</tbody></table>"
        f"{more * (len(order) < len(classes))}"
    )
