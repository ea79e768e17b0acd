"""A short job in a process of its own: `python -m lab.engine.errands NAME [CACHE] < experiment`."""

import os
import sys
import threading
from pathlib import Path

import psutil

from lab.backends import backend
from lab.engine.measuring import measure
from lab.engine.rates import find_rate
from lab.experiment import Experiment
from lab.plan import Plan, choose_plan, chosen_backend, core_count
from lab.recipe import Recipe, dataset_of, prepare


def _plan_for(recipe: Recipe) -> Plan:
    plan = choose_plan(recipe, chosen_backend(), backend.gpu_count() > 0, core_count())
    return plan.model_copy(update={"threads": core_count()})


def _end_with_parent() -> None:
    psutil.Process(os.getppid()).wait()
    os._exit(1)


def main(name: str, cache: str = "") -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    experiment = Experiment.model_validate_json(sys.stdin.buffer.read())
    backend.configure(core_count())
    if name == "measure":
        print(measure(experiment, _plan_for).model_dump_json())
    else:
        recipe = prepare(experiment, dataset_of(experiment, Path(cache)))
        print(find_rate(recipe, _plan_for(recipe)).model_dump_json())


if __name__ == "__main__":
    main(*sys.argv[1:])
