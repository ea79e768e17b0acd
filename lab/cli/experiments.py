"""Commands that look at an experiment without training it."""

from lab import formatting
from lab.cli.output import AsJson, File, note, print_json, print_table, reading, say
from lab.data import PARTS
from lab.data.concerns import concerns
from lab.data.describing import columns_by_role, summary
from lab.presets import load_experiment
from lab.presets import presets as all_presets
from lab.recipe import dataset_of
from lab.store import Workspace

_SKIPPED_SHOWN = 10


def presets(as_json: AsJson = False) -> None:
    """List the ready experiments and architectures."""
    rows = [
        {
            "name": name,
            "task": preset.experiment.task,
            "trainable": preset.experiment.data is not None,
            "group": preset.group,
            "description": preset.description,
        }
        for name, preset in all_presets().items()
    ]
    if as_json:
        return print_json(rows)
    keys = ("name", "group", "description")
    print_table(keys, ([row[key] for key in keys] for row in rows))


def data(file: File, as_json: AsJson = False) -> None:
    """Show what was read, and how it was split."""
    with reading() as progress:
        dataset = dataset_of(load_experiment(file, note), Workspace.default().cache, progress)
    found = concerns(dataset)
    if as_json:
        return print_json(dataset.to_json() | {"warnings": found})
    examples = dataset.examples
    say(f"{summary(dataset)}\n")
    for role, names in columns_by_role(dataset).items():
        say(f"{role}: {formatting.listing(names, 12)}")
    rows = zip(examples.classes, *map(dataset.class_counts, PARTS), strict=True)
    totals = ("all", *(len(dataset.indices[part]) for part in PARTS))
    print_table(["class" * bool(examples.classes), *(f">{x}" for x in PARTS)], [*rows, totals])
    for concern in found:
        say(f"\nWarning: {concern}")
    if examples.skipped:
        say(f"\nSkipped {len(examples.skipped):,} (--json lists all):")
        for skipped in examples.skipped[:_SKIPPED_SHOWN]:
            say(f"  {skipped['item']}: {skipped['reason']}")
