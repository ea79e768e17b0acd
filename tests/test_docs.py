import re
from pathlib import Path

import pytest

from lab.experiment import parse_experiment
from lab.recipe import calculate
from lab.reference import reference
from lab.sweeps.space import checked_search

ROOT = Path(__file__).parents[1]


def test_the_reference_is_current():
    assert (ROOT / "docs/settings.md").read_text("utf-8") == reference(), "run: make format"


@pytest.mark.parametrize(
    "page", ["README.md", "docs/experiment.md", "docs/training.md", "docs/sweeps.md"]
)
def test_the_example_experiments_are_valid(page):
    [example] = re.findall(r"```yaml\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    sized = example.replace("{type: Output", "{type: Output, units: 3")
    experiment = parse_experiment(sized.replace("model:\n", "model:\n  input: [32, 32, 3]\n"))
    assert calculate(experiment, None).checked().rows[-1].output_shape == (3,)
    assert not experiment.sweep or checked_search(experiment)
