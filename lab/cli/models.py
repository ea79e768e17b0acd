"""Commands that use a kept model."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from lab import formatting
from lab.cli.output import AsJson, Id, note, print_json, print_table, say
from lab.data import absolute_source
from lab.data.unseen import decode_example
from lab.jobs import inspector
from lab.store import Workspace


def evaluate(
    id: Id,
    data: Annotated[
        str | None, typer.Option(metavar="PATH", help="Other labelled data to score.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score the kept model on the test split, or on other data."""
    run = Workspace.default().find_run(id)
    result = inspector.evaluate(run, data and absolute_source(data, Path.cwd()))
    if as_json:
        return print_json(result)
    say(f"{run.id} on {result['examples']:,} examples of {data or 'its test split'}\n")
    rows = (
        [name, formatting.score(score), formatting.score(result["baseline"][name])]
        for name, score in result["metrics"].items()
    )
    print_table(["", ">model", ">baseline"], rows)
    if skipped := result["skipped"]:
        note(f"{len(skipped):,} files were skipped (--json lists them).")


def inspect(
    id: Id,
    layer: Annotated[str, typer.Option(metavar="NAME", help="As `calc` names it.")],
    input: Annotated[Path, typer.Option(metavar="PATH", help="A picture, or an .npy file.")],
    out: Annotated[Path, typer.Option(metavar="F.npy", help="Where the activations go.")],
    as_json: AsJson = False,
) -> None:
    """Save one layer's activations for one example."""
    run = Workspace.default().find_run(id)
    with input.open("rb") as picture:
        example = decode_example(picture, str(input), run.card)
    view = inspector.view_layer(run, layer, example)
    with out.open("wb") as file:
        np.save(file, view.activations)
    shape = view.activations.shape
    if as_json:
        result = {"layer": layer, "shape": shape, "out": str(out), "prediction": view.prediction}
        return print_json(result)
    answer, confidence = next(iter(view.prediction.items()))
    say(f"Wrote {formatting.shape(shape)} activations of {layer} to {out}.")
    say(f"The network answers {answer} ({confidence:.1%}).")
