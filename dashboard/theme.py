"""The style sheets that the pages and the reports share."""

from functools import cache
from pathlib import Path

ASSETS = Path(__file__).parent / "assets"


@cache
def style() -> str:
    return "".join((ASSETS / name).read_text("utf-8") for name in ("style.css", "exhibits.css"))
