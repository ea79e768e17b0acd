"""Commands that look at an experiment without training it."""

from lab import formatting
from lab.cli.output import AsJson, File, print_json, print_table, reading, say
from lab.data import PARTS
from lab.presets import load_experiment
from lab.presets import presets as all_presets
from lab.recipe import calculate, dataset_of, needs_data_to_count
from lab.store import Workspace

_SKIPPED_SHOWN = 10


def presets(as_json: AsJson = False) -> None:
    """List the ready experiments."""
    rows = [
        {
            "name": name,
            "task": experiment.task,
            "trainable": experiment.data is not None,
            "description": description,
        }
        for name, (experiment, description) in all_presets().items()
    ]
    if as_json:
        return print_json(rows)
    keys = ("name", "task", "description")
    print_table(keys, ([row[key] for key in keys] for row in rows))


def calc(file: File, as_json: AsJson = False) -> None:
    """Count shapes, parameters and MACs, without training."""
    experiment, card = load_experiment(file), None
    if needs_data_to_count(experiment):
        with reading() as progress:
            card = dataset_of(experiment, Workspace.default().cache, progress).card
    analysis = calculate(experiment, card).checked()
    if as_json:
        return print_json(analysis.to_json())
    rows = [
        [
            row.layer.name,
            row.layer.type,
            formatting.shape(row.output_shape),
            f"{row.params:,}",
            f"{row.macs:,}",
            formatting.shape(row.receptive_field),
        ]
        for row in analysis.rows
    ]
    print_table(
        ["layer", "type", ">output", ">parameters", ">MACs", ">sees"],
        [["input", "", formatting.shape(analysis.input_shape), "", "", ""], *rows],
    )
    say(
        f"\n{analysis.params:,} parameters ({analysis.trainable_params:,} trainable), "
        f"{analysis.macs:,} MACs per example"
    )


def data(file: File, as_json: AsJson = False) -> None:
    """Show what was read, and how it was split."""
    with reading() as progress:
        dataset = dataset_of(load_experiment(file), Workspace.default().cache, progress)
    if as_json:
        return print_json(dataset.to_json())
    examples = dataset.examples
    say(f"{len(examples.y):,} examples of {formatting.shape(examples.x.shape[1:])}\n")
    rows = zip(examples.classes, *map(dataset.class_counts, PARTS), strict=True)
    totals = ("all", *(len(dataset.indices[part]) for part in PARTS))
    print_table(["class", *(f">{part}" for part in PARTS)], [*rows, totals])
    if examples.skipped:
        say(f"\nSkipped {len(examples.skipped):,} (--json lists all):")
        for skipped in examples.skipped[:_SKIPPED_SHOWN]:
            say(f"  {skipped['item']}: {skipped['reason']}")
