"""A report's scores, samples and mistakes for a sequence task. They are never the test split's."""

from dashboard.exhibits import scores, writing
from dashboard.report.document import Document, abreast, remark
from lab.jobs import inspector
from lab.portable.batch import Progress
from lab.portable.decoding import Decoding
from lab.store import Run
from lab.study import Subject, sequences
from lab.tasks import task_named
from lab.tasks.spelling import Spelling

_MOST_SAMPLES, _MOST_MISTAKES = 6, 24


def sections(document: Document, run: Run, progress: Progress) -> None:
    with document.section("Scores"):
        result = inspector.evaluate(run, part=(part := Subject.of(run).parts[0]))
        tables = filter(None, (inspector.side_by_side(result), result["breakdown"]))
        about = f"On {result['examples']:,} {part} examples. Trivial: {result['trivial']}."
        document.add(abreast(map(scores.by_name, tables)), remark(about))
    if records := run.samples()[::-1]:
        with document.section("Samples"):
            document.add(writing.samples(records[:: 1 + (len(records) - 1) // _MOST_SAMPLES]))
    if isinstance(task_named(run.experiment.task), Spelling):
        with document.section("Mistakes"):
            subject = Subject.of(run)
            wrong, tried = sequences.mistakes(
                subject, subject.parts[0], Decoding(), progress=progress
            )
            title = f"{len(wrong):,} of {tried:,} are wrong." + " The most confident:" * bool(wrong)
            document.add(
                remark(title, "evidence"),
                writing.mistakes(subject, wrong[:_MOST_MISTAKES]) * bool(wrong),
            )
