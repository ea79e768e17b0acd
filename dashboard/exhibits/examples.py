"""Many examples side by side: as pictures if they have one, and otherwise as lines of text."""

from collections.abc import Iterable
from html import escape
from pathlib import PurePath
from typing import NamedTuple

from dashboard import tiles
from dashboard.exhibits.canvas import Canvas
from dashboard.text import pickable
from lab.data.describing import in_words
from lab.data.examples import Array
from lab.study import Subject
from lab.study.errors import Marked
from lab.study.features import readings

_LONGEST = 240


class Shown(NamedTuple):
    number: int  # in the data
    caption: str
    remark: str = ""


def in_brief(subject: Subject, example: Array) -> str:
    """A text, or a row."""
    canvas = Canvas.of(subject, example)
    if canvas.is_text:
        joint = "" if subject.card.encoding.get("tokens") == "characters" else " "
        whole = joint.join(canvas.tokens)
    else:
        whole = ", ".join(f"{name} {x}" for name, x in readings(subject.card, example).items())
    return whole if len(whole) <= _LONGEST else whole[: _LONGEST - 1] + "…"


def gallery(subject: Subject, shown: Iterable[Shown], size: int, chosen: int | None = None) -> str:
    examples, items = subject.dataset.examples, []
    are_rows = len(subject.card.input_shape) == 1
    for number, caption, remark in shown:
        example, name = examples.x[number], examples.name_of(number)
        name = PurePath(name).name if PurePath(name).is_absolute() else name
        title = escape("\n".join(filter(None, (name, caption, remark))))
        labels = f"<b>{escape(caption)}</b>" + f"<small>{escape(remark)}</small>" * bool(remark)
        if are_rows:
            body = f"<figcaption>{labels}</figcaption><p>{escape(in_brief(subject, example))}</p>"
        else:
            picture = tiles.image(tiles.thumbnail_of(example, subject.card), caption)
            body = f"{picture}<figcaption>{labels}</figcaption>"
        marks = pickable(str(number), number == chosen)
        items.append(f'<figure {marks} title="{title}">{body}</figure>')
    if are_rows:
        return f'<div class="ll-lines">{"".join(items)}</div>'
    *places, _ = subject.card.input_shape
    if len(places) == 1:
        return f'<div class="ll-sequences">{tiles.grid(items, size * 3 // 2)}</div>'
    return tiles.grid(items, size * 2 if places[-1] >= 2 * places[-2] else size)


def answered(marked: Marked, places: Iterable[int], chosen: int | None = None) -> str:
    """Each with the network's answer, over its target."""
    shown = []
    for place in places:
        shown.append(Shown(int(marked.indices[place]), *_captions(marked, place)))
    return gallery(marked.subject, shown, 92, chosen)


def _captions(marked: Marked, place: int) -> tuple[str, str]:
    (truth, answer), classes = marked.in_words(place), marked.subject.card.classes
    y, guessed = marked.y[place], marked.guessed[place]
    if not classes:
        return f"said {answer}", f"is {truth}"
    if not y.ndim:
        return f"{answer} ({marked.outputs[place].max():.0%})", f"is {truth}"
    faults = {"added": (y == 0) & (guessed == 1), "missed": (y == 1) & (guessed == 0)}
    words = (f"{verb} {in_words(x, classes)}" for verb, x in faults.items() if x.any())
    return "; ".join(words), f"is {truth}"
