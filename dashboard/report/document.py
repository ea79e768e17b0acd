"""A report's sections, and the file that holds them with all that they need."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from html import escape
from importlib.resources import files

from dashboard.charts import Figure
from dashboard.theme import ASSETS, style
from lab.errors import Refusal

# The browser itself then keeps the file from fetching anything.
_POLICY = (
    "default-src 'none'; img-src data: blob:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
)
_DRAW = """
window.layerlabPlotly = Promise.resolve();
for (const each of document.querySelectorAll(".ll-chart script"))
  mount({ data: JSON.parse(each.textContent), parentElement: each.parentElement });
"""


def chart(figure: Figure, height: int = 300) -> str:
    data = json.dumps(figure | {"height": height}).replace("<", "\\u003c")
    return f'<div class="ll-chart"><script type="application/json">{data}</script></div>'


def abreast(parts: Iterable[str]) -> str:
    return f'<div class="ll-row">{"".join(f"<div>{part}</div>" for part in parts)}</div>'


def remark(words: str, kind: str = "caption") -> str:
    return f'<p class="ll-{kind}">{escape(words)}</p>'


class Document:
    def __init__(self, folders: Iterable[str]) -> None:
        """A report leaves the machine, so its messages leave out these `folders`."""
        self._folders = sorted(set(folders), key=len, reverse=True)
        self._title, self._head, self._parts, self._sections = "", "", list[str](), list[str]()
        self._is_in_chapter = False

    def begin(self, title: str, details: Iterable[object]) -> None:
        facts = [*filter(None, details), f"written {datetime.now():%Y-%m-%d %H:%M} by LayerLab"]
        self._title = escape(title)
        self._head = f"<h1>{self._title}</h1>{remark(' · '.join(map(str, facts)))}"

    def add(self, *markup: str) -> None:
        self._parts += markup

    def problem(self, words: str | None) -> None:
        if words:
            for folder in self._folders:
                words = words.replace(folder + os.sep, "")
            self.add(remark(words, "problem"))

    def chapter(self, title: str) -> None:
        """The contents list it, and none of the sections after it."""
        self._is_in_chapter = True
        self.add(f"<h1{self._anchor(title)}>{escape(title)}</h1>")

    def _anchor(self, title: str) -> str:
        self._sections.append(escape(title))
        return f' id="part-{len(self._sections)}"'

    @contextmanager
    def section(self, title: str) -> Iterator[None]:
        """One that cannot be made says why, and the report goes on."""
        self.add(f"<h2{'' if self._is_in_chapter else self._anchor(title)}>{escape(title)}</h2>")
        try:
            yield
        except Refusal as refusal:
            self.problem(f"Left out: {refusal}")

    def html(self) -> str:
        links = "".join(f'<a href="#part-{n}">{x}</a>' for n, x in enumerate(self._sections, 1))
        plotly = (files("plotly") / "package_data/plotly.min.js").read_text("utf-8")
        drawing = (files("dashboard.components") / "chart.js").read_text("utf-8")
        drawing = drawing.replace("export default", "const mount =")
        sheets = style() + (ASSETS / "report.css").read_text("utf-8")
        return (
            '<!doctype html><html lang="en"><meta charset="utf-8">'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{self._title}</title><style>{sheets}</style>"
            f"<main>{self._head}<nav>{links}</nav>{''.join(self._parts)}</main>"
            f'<script>{plotly}</script><script type="module">{drawing};{_DRAW}</script></html>'
        )
