"""One self-contained HTML file about a run, a comparison of runs, or a sweep."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dashboard.report import runs, sweeps
from dashboard.report.document import Document
from lab.errors import Refusal
from lab.experiment.differences import flattened
from lab.portable.batch import Progress, quietly
from lab.store import Entry, Run, Sweep

MOST_RUNS = 12


def html(entries: Sequence[Entry], progress: Progress = quietly) -> str:
    """A sweep alone gets a report of its own. Among others, it stands for its best trial."""
    first, *others = entries = list(dict.fromkeys(entries))
    if len(entries) > MOST_RUNS:
        raise Refusal(f"a report compares up to {MOST_RUNS} runs; got {len(entries)}.")
    document = Document(str(x.parent) for entry in entries for x in _files(entry))
    if others:
        runs.comparison(document, [x.workspace.find_run(x.id) for x in entries], progress)
    elif isinstance(first, Sweep):
        sweeps.whole(document, first, progress)
    else:
        assert isinstance(first, Run)
        runs.whole(document, first, progress)
    return document.html()


def _files(entry: Entry) -> list[Path]:
    files = [entry.folder.absolute(), Path.home() / "any"]
    with suppress(OSError, ValueError, LookupError):  # damaged
        settings = flattened(entry.experiment).items()
        files += [Path(x) for path, x in settings if x and path.endswith(runs.PATHS)]
    return files


def file_name(entries: Sequence[Entry]) -> str:
    return f"{'-vs-'.join(dict.fromkeys(entry.id for entry in entries))}.html"
