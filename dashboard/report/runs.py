"""The report of one run, or of several side by side."""

from collections.abc import Sequence
from html import escape
from pathlib import PurePath
from typing import Any

from dashboard import curve_charts, drawing, text
from dashboard.curve_charts import Series, Style
from dashboard.report import errors, writing
from dashboard.report.document import Document, abreast, chart, remark
from lab import formatting
from lab.architecture.folding import folded
from lab.diagnosis.report import Diagnosis
from lab.errors import Refusal
from lab.experiment.differences import differing, flattened, shown
from lab.portable.batch import Progress
from lab.recipe import analysed
from lab.store import Run
from lab.tasks import task_named
from lab.tasks.base import VALIDATION

PATHS = (".source", ".extra", ".weights_file", ".vectors")
_LAYERS = "model.layers"


def whole(document: Document, run: Run, progress: Progress) -> None:
    summary = run.summary()
    document.begin(summary.name, (run.id, run.source_name, summary.state, summary.status.plan))
    sections(document, run, progress)


def sections(document: Document, run: Run, progress: Progress) -> None:
    summary = run.summary()
    header, best = summary.header, summary.best
    figures = [
        (f"Best {header.objective.name}", formatting.score(summary.score)),
        ("Best epoch", str(best["epoch"]) if best else "–"),
        ("Epochs", f"{len(summary.history)} of {header.planned}"),
        ("Training time", formatting.duration(summary.seconds)),
    ]
    document.add(
        text.figure_row(text.figure(*each, "") for each in figures),
        *(remark(x, "evidence") for x in (", ".join(header.tags), header.note) if x),
    )
    document.problem(summary.status.error)
    with document.section("Curves"):
        document.add(_curves([run]))
    with document.section("Findings"):
        document.add(_findings(run))
    (writing if task_named(run.experiment.task).layout else errors).sections(
        document, run, progress
    )
    with document.section("Architecture"):
        document.add(_architecture(run))
    with document.section("Settings"):
        settings = _settings(run, everything=False)
        rows = (map(escape, (path, shown(value))) for path, value in settings.items())
        document.add(
            text.table(["Setting", "Value"], rows), remark("Layers' defaults are left out.")
        )


def comparison(document: Document, runs: Sequence[Run], progress: Progress) -> None:
    summaries = [run.summary() for run in runs]
    document.begin(f"{len(runs)} runs compared", dict.fromkeys(run.source_name for run in runs))
    rows = (
        (
            *map(escape, (f"{x.name} ({x.id})", x.state, x.header.objective.name)),
            f"<b>{formatting.score(x.score)}</b>",
            f"{x.best['epoch']} of {len(x.history)}" if x.best else "–",
            formatting.duration(x.seconds),
        )
        for x in summaries
    )
    document.add(text.table(["Run", "State", "Objective", ">Best", ">At epoch", ">Time"], rows))
    with document.section("Curves"):
        document.add(_curves([x for x in runs if x.experiment.task == runs[0].experiment.task]))
    with document.section("Settings that differ"):
        each = [_settings(run, everything=True) for run in runs]
        paths = differing(each)
        cells = (map(escape, (path, *(shown(x.get(path)) for x in each))) for path in paths)
        headings = ["Setting", *(run.id for run in runs)]
        document.add(text.table(headings, cells) if paths else remark("None do."))
    for run in runs:
        document.chapter(f"{run.name} ({run.id})")
        sections(document, run, progress)


def _curves(runs: Sequence[Run]) -> str:
    series = [[Series(run.summary(), run.points())] for run in runs]
    if not any(each.points or each.run.history for [each] in series):
        raise Refusal("it has not trained yet.")
    objective = runs[0].header.objective.name.removeprefix(VALIDATION)
    names = dict.fromkeys([objective, *task_named(runs[0].experiment.task).metrics])
    return abreast(
        chart(curve_charts.curves(series, name, Style()), 320) for name in names
    ) + remark(
        "Solid: validation. Dotted: training, with dropout. ★ the best epoch. "
        "Dashed: the trivial baseline."
    )


def _findings(run: Run) -> str:
    diagnosis = Diagnosis.of(run)
    found = (
        f'<p class="ll-verdict" data-verdict="edge"><b>{escape(x.title)}</b><br>'
        f"{escape(x.evidence)}"
        f"{f'<br>To try: {escape(x.change.label)}.' if x.change else ''}</p>"
        for x in diagnosis.findings
    )
    return "".join(found) + (remark(diagnosis.remark, "verdict") if diagnosis.remark else "")


def _architecture(run: Run) -> str:
    analysis = run.analysis() if run.card_file.exists() else analysed(run.experiment, None)
    if not analysis.is_complete:
        raise Refusal("its shapes come from the data, which it has not read yet.")
    rows = (
        (
            *map(escape, (item.name, item.description, formatting.shape(item.output_shape))),
            *(f"{sum(getattr(x, key) or 0 for x in item.rows):,}" for key in ("params", "macs")),
        )
        for item in folded(analysis)
    )
    total = ("<b>Total</b>", "", "", f"<b>{analysis.params:,}</b>", f"<b>{analysis.macs:,}</b>")
    headings = ["Layer", "", "Output", ">Parameters", ">MACs"]
    return drawing.network_svg(analysis) + text.table(headings, [*rows, total])


def _settings(run: Run, everything: bool) -> dict[str, Any]:
    """A file goes by its name alone, as a report leaves the machine."""
    try:
        experiment = run.experiment
    except (ValueError, LookupError):
        raise Refusal(f"the settings of {run.id} are damaged.") from None
    parts: dict[str, Any] = {f"{_LAYERS}.{layer.name}": layer for layer in experiment.model.layers}
    parts |= {"data": experiment.data} if experiment.data else {}
    given = {
        f"{at}.{key}" for at, x in parts.items() for key in x.model_dump(exclude_defaults=True)
    }

    def is_shown(path: str, value: Any) -> bool:
        steps = path.split(".")
        if path.startswith(_LAYERS) and len(steps) > 3:
            return ".".join(steps[:4]) in given
        if steps[0] == "data" and steps[1] not in ("split", "standardize"):
            return f"data.{steps[1]}" in given
        return bool(value) if "augmentation" in steps else value not in (None, [])

    return {
        path: PurePath(value).name if value and path.endswith(PATHS) else value
        for path, value in flattened(experiment).items()
        if everything or is_shown(path, value)
    }
