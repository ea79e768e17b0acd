"""Commands that use a kept model."""

import json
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
from lab.store import Run, Workspace
from lab.store.files import replacing
from lab.study import Subject

_ROWS_SHOWN = 20
Crops = Annotated[bool, typer.Option("--crops", help="Average several crops of each picture.")]
Beam = Annotated[int | None, typer.Option(help="The beam's width. 1 is greedy. Left out: 5.")]
Temperature = Annotated[
    float | None, typer.Option(help="0 takes the likeliest token each time. Left out: 0.8.")
]
Length = Annotated[int | None, typer.Option(help="How many tokens to write. Left out: 200.")]
Seed = Annotated[int | None, typer.Option(help="Another seed writes another text.")]
Penalty = Annotated[
    float | None, typer.Option(help="Answers rank by log P / length^this. Left out: 0.7.")
]


def evaluate(
    id: Id,
    data: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Other labelled data, or analogies for word vectors."),
    ] = None,
    validation: Annotated[
        bool, typer.Option("--validation", help="Score the validation split instead.")
    ] = False,
    crops: Crops = False,
    beam: Beam = None,
    length_penalty: Penalty = None,
    as_json: AsJson = False,
) -> None:
    """Score the kept model beside baselines, on the test split or on other data."""
    run, part = Workspace.default().find_run(id), "validation" if validation else "test"
    if data and validation:
        raise Refusal("give --data or --validation, and not both.")
    result = inspector.evaluate(
        run,
        data and absolute_source(data, Path.cwd()),
        part,
        crops,
        beam=beam,
        length_penalty=length_penalty,
    )
    if as_json:
        return print_json(result)
    print_evaluation(run, result, data or f"its {part} split")


def print_evaluation(run: Run, result: dict[str, Any], source: str) -> None:
    say(f"{run.id} on {result['examples']:,} examples of {source}\n")
    _print_scores(inspector.side_by_side(result))
    say(f"\nThe trivial baseline is {result['trivial']}.\n")
    if result["breakdown"]:
        _print_scores(dict(list(result["breakdown"].items())[:_ROWS_SHOWN]))
    if skipped := result["skipped"]:
        note(f"Files or rows skipped: {len(skipped):,} (--json lists them).")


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
    beam: Beam = None,
    length_penalty: Penalty = None,
    temperature: Temperature = None,
    length: Length = None,
    seed: Seed = None,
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
        searching = {"beam": beam, "length_penalty": length_penalty}
        writing = {"temperature": temperature, "length": length, "seed": seed}
        answers = predicting.predict(runs, source, crops, steps, progress, **searching, **writing)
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
    answer = json.dumps(answer, ensure_ascii=False) if run.card.is_of_any_length else answer
    say(f"Wrote {formatting.shape(shape)} activations of {layer} to {out}.")
    say(
        f"The network answers {answer} ({format(value, '.1%' if subject.gives_shares else '.5g')})."
    )
