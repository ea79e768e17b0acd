"""Commands that use a kept model."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from lab import formatting
from lab.cli.output import AsJson, Id, note, print_json, print_table, reading, say
from lab.data import absolute_source
from lab.data.locating import BUNDLED
from lab.data.unseen import first_example
from lab.errors import Refusal
from lab.jobs import inspector
from lab.store import Workspace
from lab.store.files import replacing
from lab.study import Subject
from lab.tasks import task_named

_ROWS_SHOWN = 20
Crops = Annotated[bool, typer.Option("--crops", help="Average several crops of each picture.")]


def evaluate(
    id: Id,
    data: Annotated[
        str | None, typer.Option(metavar="PATH", help="Other labelled data to score.")
    ] = None,
    validation: Annotated[
        bool, typer.Option("--validation", help="Score the validation split instead.")
    ] = False,
    crops: Crops = False,
    as_json: AsJson = False,
) -> None:
    """Score the kept model beside two baselines, on the test split or on other data."""
    run, part = Workspace.default().find_run(id), "validation" if validation else "test"
    if data and validation:
        raise Refusal("give --data or --validation, and not both.")
    result = inspector.evaluate(run, data and absolute_source(data, Path.cwd()), part, crops)
    if as_json:
        return print_json(result)
    say(f"{run.id} on {result['examples']:,} examples of {data or f'its {part} split'}\n")
    columns = {title: result[key] for key, title in inspector.SCORED.items() if result.get(key)}
    _print_scores({name: {k: x[name] for k, x in columns.items()} for name in result["metrics"]})
    say(f"\nThe trivial baseline is {task_named(run.experiment.task).trivial}.\n")
    _print_scores(dict(list(result["breakdown"].items())[:_ROWS_SHOWN]))
    if skipped := result["skipped"]:
        note(f"{len(skipped):,} files or rows were skipped (--json lists them).")


def _print_scores(rows: dict[str, dict[str, Any]]) -> None:
    headings = ["", *(f">{title}" for title in next(iter(rows.values())))]
    print_table(headings, ([name, *map(formatting.figure, x.values())] for name, x in rows.items()))


def predict(
    id: Annotated[str, typer.Argument(metavar="ID", help="A run; or several, joined by commas.")],
    path: Annotated[str, typer.Argument(metavar="PATH", help="A file, folder, zip or table.")],
    out: Annotated[
        Path | None, typer.Option(metavar="F.csv", help="Left out, it is printed.")
    ] = None,
    crops: Crops = False,
    steps: Annotated[int | None, typer.Option(min=1, help="How far a forecast goes.")] = None,
    as_json: AsJson = False,
) -> None:
    """Predict on raw files or rows, or forecast past the end of a series."""
    from lab.jobs import predicting  # it loads pandas, which no other command should wait for

    runs = [Workspace.default().find_run(each.strip()) for each in id.split(",")]
    source = Path(path) if Path(path).exists() else BUNDLED.get(path, Path(path))
    if out and out.exists() and source.exists() and out.samefile(source):
        raise Refusal(f"{out} is the input itself. Choose another name for --out.")
    if out and not out.absolute().parent.is_dir():
        raise Refusal(f"there is no folder {out.parent} for --out.")
    with reading("Predicting") as progress:
        answers = predicting.predict(runs, source, crops, steps, progress)
    if out:
        with replacing(out) as partial:
            partial.write_text(answers.to_csv(), "utf-8", newline="")
    count = len(answers.table)
    if as_json:
        where = {"out": str(out)} if out else {"rows": answers.table.to_dict("records")}
        facts = {"predictions": count, "skipped": answers.skipped, "notes": answers.notes}
        return print_json(facts | where)
    for remark in answers.remarks():
        note(remark)
    say(f"Wrote {count:,} predictions to {out}." if out else answers.to_csv().rstrip("\n"))


def export(
    id: Id,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    as_json: AsJson = False,
) -> None:
    """Write the kept model with its preprocessing, train.py and predict.py, and check them."""
    from lab.jobs import exporting

    result = exporting.export(Workspace.default().find_run(id), out)
    if as_json:
        files = sorted(path.name for path in result.folder.iterdir())
        facts = {"checked": result.checked, "difference": result.difference}
        return print_json({"out": str(result.folder), "files": files, **facts})
    say(f"Wrote {out}. {result}")


def inspect(
    id: Id,
    layer: Annotated[str, typer.Option(metavar="NAME", help="As `calc` names it.")],
    input: Annotated[Path, typer.Option(metavar="PATH", help="Its first example is taken.")],
    out: Annotated[Path, typer.Option(metavar="F.npy", help="Where the activations go.")],
    as_json: AsJson = False,
) -> None:
    """Save one layer's activations for one example."""
    run = Workspace.default().find_run(id)
    example = first_example(input, run.card)
    subject = Subject.of(run)
    view, prediction = subject.view(layer, example), subject.answer(example)
    with out.open("wb") as file:
        np.save(file, view.activations)
    shape = view.activations.shape
    if as_json:
        result = {"layer": layer, "shape": shape, "out": str(out), "prediction": prediction}
        return print_json(result)
    answer, value = next(iter(prediction.items()))
    say(f"Wrote {formatting.shape(shape)} activations of {layer} to {out}.")
    say(f"The network answers {answer} ({format(value, '.1%' if run.card.classes else '.5g')}).")
