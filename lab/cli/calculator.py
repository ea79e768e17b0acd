"""The calculator's commands."""

from pathlib import Path
from typing import Annotated

import typer

from lab import formatting
from lab.architecture.folding import folded, item_named
from lab.architecture.memory import PRECISIONS
from lab.calculator import scaling
from lab.calculator.advice import advise
from lab.calculator.comparison import changes, difference
from lab.calculator.formulas import explain
from lab.calculator.ledger import FIGURES, Ledger
from lab.calculator.repairs import repairs
from lab.cli.output import AsJson, File, note, print_json, print_table, reading, say
from lab.errors import Refusal, unknown
from lab.exchange.saving import FORMATS
from lab.experiment import Experiment, with_values
from lab.experiment.files import parse_sizes
from lab.jobs import errands
from lab.presets import load_experiment
from lab.recipe import calculate, dataset_of, detached, needs_data_to_count
from lab.store import Workspace

Input = Annotated[str | None, typer.Option(metavar="SHAPE", help="Such as 64x64x3.")]
BatchSize = Annotated[int | None, typer.Option(metavar="N", help="Default: the file's.")]
Optimizer = Annotated[str | None, typer.Option(metavar="TYPE", help="Default: the file's.")]
Precision = Annotated[str, typer.Option(metavar="|".join(PRECISIONS))]
Out = Annotated[
    Path | None, typer.Option(metavar="F", help=f"Also write a file: .{', .'.join(FORMATS)}.")
]
_COLUMNS = ("params", "macs", "activations", "training_memory")


def _architecture(
    file: str, input: str | None = None, batch_size: int | None = None, optimizer: str | None = None
) -> Experiment:
    experiment, card = load_experiment(file, note), None
    given = {
        "model.input": input and parse_sizes(input),
        "training.batch_size": batch_size,
        "training.optimizer": optimizer,
    }
    experiment = with_values(experiment, {k: v for k, v in given.items() if v is not None})
    if needs_data_to_count(experiment):
        with reading() as progress:
            card = dataset_of(experiment, Workspace.default().cache, progress).card
    if problem := calculate(experiment, card).problem:
        fixes = [fix.label for fix in repairs(experiment, lambda each: calculate(each, card))]
        raise Refusal(problem + f" Repairs that work: {' | '.join(fixes)}." * bool(fixes))
    return detached(experiment, card)


def _save(out: Path | None, experiment: Experiment, ledger: Ledger) -> None:
    if out is None:
        return
    if (suffix := out.suffix.lower()[1:]) not in FORMATS:
        raise Refusal(f"--out: {unknown('suffix', suffix, FORMATS)}")
    text = FORMATS[suffix].write(experiment, ledger)
    try:
        with out.open("x", encoding="utf-8", newline="") as file:
            file.write(text)
    except FileExistsError:
        raise Refusal(f"{out} exists already. Remove it, or choose another name.") from None
    note(f"Wrote {out}.")


def calc(
    file: File,
    input: Input = None,
    batch_size: BatchSize = None,
    optimizer: Optimizer = None,
    precision: Precision = "float32",
    fold: Annotated[bool, typer.Option("--fold", help="One row for each block.")] = False,
    formulas: Annotated[
        str | None, typer.Option(metavar="LAYER", help='Work out a layer\'s numbers, or "total".')
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="FILE", help="Show what changed from this network.")
    ] = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Count shapes, parameters, MACs and memory, without training."""
    experiment = _architecture(file, input, batch_size, optimizer)
    ledger = Ledger.of(experiment, precision)
    analysis, advice = ledger.analysis, [each.text for each in advise(ledger.analysis)]
    result = ledger.to_json() | {"advice": advice}
    if formulas:
        if formulas != "total" and formulas not in analysis.by_name:
            raise unknown("layer", formulas, analysis.by_name)
        rows = item_named(analysis, formulas).rows if formulas in analysis.by_name else None
        result["formulas"] = [str(x) for group in explain(ledger, rows).values() for x in group]
    if against:
        other = Ledger.of(_architecture(against, None, batch_size, optimizer), precision)
        result["changes"] = [change._asdict() for change in changes(other, ledger)]
    _save(out, experiment, ledger)
    if as_json:
        return print_json(result)
    if formulas:
        return say("\n".join(result["formulas"]))
    if against:
        return _print_changes(other, ledger)
    _print_layers(ledger, fold)
    say(f"\n{_totals(ledger)}")
    for text in advice:
        note(text)


def _print_layers(ledger: Ledger, fold: bool) -> None:
    analysis = ledger.analysis
    rows = [["input", "", formatting.shape(analysis.input_shape)]]
    for item in folded(analysis, () if fold else analysis.blocks):
        figures = ledger.figures(item.rows)
        rows.append(
            [
                item.name,
                item.layer.type,
                formatting.shape(item.output_shape),
                f"{figures['params']:,}",
                f"{figures['macs']:,}",
                formatting.shape(item.rows[-1].receptive_field),
                formatting.memory(figures["training_memory"]),
            ]
        )
    print_table(["layer", "type", ">output", ">parameters", ">MACs", ">sees", ">training"], rows)


def _totals(ledger: Ledger) -> str:
    totals = ledger.totals
    predict, train = (
        formatting.memory(totals[f"{use}_memory"]) for use in ("inference", "training")
    )
    return (
        f"{totals['params']:,} parameters ({totals['trainable_params']:,} trainable), "
        f"{totals['macs']:,} MACs per example\n"
        f"{predict} to predict and {train} to train, in batches of {ledger.scenario.batch_size:,}"
    )


def _print_changes(before: Ledger, after: Ledger) -> None:
    rows = [*changes(before, after), ("total", "", before.totals, after.totals)]
    print_table(
        ["layer", "change", *(f">{FIGURES[key].label}" for key in _COLUMNS)],
        (
            [name, what, *(difference(FIGURES[key], a.get(key), b.get(key)) for key in _COLUMNS)]
            for name, what, a, b in rows
        ),
    )


def fit_under(
    file: File,
    total: Annotated[str, typer.Argument(metavar="TOTAL", help=", ".join(scaling.BUDGETS))],
    budget: Annotated[str, typer.Argument(metavar="BUDGET", help="Such as 500k, 4G or 200MB.")],
    input: Input = None,
    batch_size: BatchSize = None,
    optimizer: Optimizer = None,
    precision: Precision = "float32",
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Scale a network's width to the most that a budget allows."""
    original = _architecture(file, input, batch_size, optimizer)
    fitted, factor = scaling.fit_under(original, total, scaling.parse_amount(budget), precision)
    ledger = Ledger.of(fitted, precision)
    _save(out, fitted, ledger)
    if as_json:
        return print_json({"factor": factor, **ledger.to_json()})
    _print_changes(Ledger.of(original, precision), ledger)
    say(f"\nAt {factor:.3g} times the width:\n{_totals(ledger)}")


def measure(
    file: File,
    input: Input = None,
    batch_size: BatchSize = None,
    optimizer: Optimizer = None,
    as_json: AsJson = False,
) -> None:
    """Time a real training step and a prediction on this machine."""
    experiment = _architecture(file, input, batch_size, optimizer)
    timing = errands.measure(experiment).result()
    estimate = Ledger.of(experiment).totals["training_memory"]
    if as_json:
        return print_json(timing.model_dump() | {"estimated_memory": estimate})
    say(f"With {timing.plan}, in batches of {timing.batch_size:,}\n")
    print_table(
        ["", ">"], [*timing.readings.items(), ("Memory estimated", formatting.memory(estimate))]
    )
