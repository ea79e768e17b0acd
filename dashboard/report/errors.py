"""A report's scores and mistakes. They are never the test split's."""

from functools import cache

from dashboard.exhibits import curves, examples, scatters, scores
from dashboard.report.document import Document, abreast, chart, remark
from lab.portable.batch import Progress
from lab.store import Run
from lab.study import Subject
from lab.study.errors import Marked

_MOST_MISTAKES, _MOST_ROWS, _MOST_TARGETS = 24, 100, 3


def sections(document: Document, run: Run, progress: Progress) -> None:
    @cache
    def marked() -> Marked:
        subject = Subject.of(run)
        return Marked.of(subject, subject.parts[0], progress)

    with document.section("Scores"):
        document.add(*_scores(marked()))
    with document.section("Mistakes"):
        document.add(*_mistakes(marked()))


def _scores(marked: Marked) -> list[str]:
    rows = list(marked.breakdown().items())
    more = remark(f"The first {_MOST_ROWS} of {len(rows):,}.") * (len(rows) > _MOST_ROWS)
    left, figures = scores.overall(marked) + remark(scores.about(marked)), []
    if "thresholds" in marked.subject.task.exhibits:
        figures = [curves.calibration({"all answers": marked.calibration()})]
        if len(rows) == 2 and (question := marked.yes_or_no(1)).has_both:
            figures += [
                x(question, question.at(0.5)) for x in (curves.roc, curves.precision_recall)
            ]
    right = scores.by_name(dict(rows[:_MOST_ROWS])) + more
    if len(figures) == 1:
        return [abreast([left + chart(figures[0]), right])]
    about = remark(f"The curves are for {rows[-1][0]}, and the dots at a probability of 0.5.")
    return [abreast([left, right]), abreast(map(chart, figures)), about * bool(figures)]


def _mistakes(marked: Marked) -> list[str]:
    exhibits, worst, parts = marked.subject.task.exhibits, marked.worst(), []
    title = f"{len(worst):,} of {len(marked.y):,} are wrong." + " The most confident:" * bool(
        len(worst)
    )
    if "confusion" in exhibits:
        parts.append(scores.confusion(marked))
    for output in range(min(_MOST_TARGETS, marked.outputs.shape[1])):
        if "series" in exhibits:
            parts.append(chart(scatters.series(marked, output), 260))
        if "residuals" in exhibits:
            figures = map(scatters.anonymous, scatters.residuals(marked, output).values())
            parts.append(abreast(map(chart, figures)))
            title = "The largest errors:"
    return [*parts, remark(title, "evidence"), examples.answered(marked, worst[:_MOST_MISTAKES])]
