"""Commands for runs that learned from running text."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lab.cli.models import Length, Seed, Temperature, print_evaluation
from lab.cli.output import AsJson, Id, print_json, print_table, say
from lab.errors import Refusal
from lab.jobs.writing import written
from lab.store import Workspace
from lab.store.files import replacing
from lab.tasks import analogies as scoring


def generate(
    id: Id,
    prompt: Annotated[str, typer.Argument(metavar="[PROMPT]", help="How the text starts.")] = "",
    temperature: Temperature = None,
    length: Length = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Have a language model write on from a prompt."""
    run = Workspace.default().find_run(id)
    text = written(run, prompt, temperature=temperature, length=length, seed=seed)
    print_json({"prompt": prompt, "text": text}) if as_json else say(text)


def vectors(
    id: Id,
    near: Annotated[str | None, typer.Option(metavar="WORD", help="List its neighbours.")] = None,
    analogy: Annotated[
        tuple[str, str, str] | None,
        typer.Option(metavar="A B C", help="A is to B as C is to what?"),
    ] = None,
    analogies: Annotated[
        Path | None, typer.Option(metavar="F.txt", help="Score a file with four words on a line.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="F.txt", help="Write them in word2vec's text format.")
    ] = None,
    glove: Annotated[bool, typer.Option("--glove", help="Write GloVe's format instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """Query, score or save the vectors that a run learned for its words."""
    if sum(each is not None for each in (near, analogy, analogies, out)) != 1:
        raise Refusal("give one of --near, --analogy, --analogies and --out.")
    run = Workspace.default().find_run(id)
    learned = run.vectors()
    if analogies:
        result = scoring.score(learned, analogies)
        return print_json(result) if as_json else print_evaluation(run, result, str(analogies))
    if out:
        with replacing(out) as partial:
            partial.write_text(learned.to_text(has_header=not glove), "utf-8", newline="")
        count, size = learned.table.shape
        facts: dict[str, Any] = {"out": str(out), "words": count, "size": size}
        return print_json(facts) if as_json else say(f"Wrote {count:,} vectors of {size} to {out}.")
    found = learned.analogy(*analogy) if analogy else learned.near([near or ""])
    if as_json:
        return print_json([{"word": word, "similarity": x} for word, x in found.items()])
    print_table(["word", ">cosine"], ([word, f"{x:.3f}"] for word, x in found.items()))
