"""Short jobs that need Keras. Each has a process of its own, so that its memory is its own too."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel

from lab.arithmetic import UNKNOWN
from lab.calculator.ledger import Ledger
from lab.data import anchored
from lab.errors import Refusal
from lab.experiment import Experiment
from lab.jobs.queue import recipe_in
from lab.jobs.service import worker_options
from lab.plan import chosen_backend
from lab.recipe import require_memory, training_memory
from lab.results import RateTest, Timing
from lab.store import Workspace

_LONGEST_SECONDS = 600
R = TypeVar("R", bound=BaseModel)


class Errand(Generic[R]):
    """It starts at once."""

    def __init__(self, kind: type[R], experiment: Experiment, *arguments: str) -> None:
        self.experiment, self._kind = experiment, kind
        options = worker_options(chosen_backend())
        if experiment.training.device == "cpu":
            options["env"]["CUDA_VISIBLE_DEVICES"] = "-1"
        self._process = subprocess.Popen(
            [sys.executable, "-m", "lab.engine.errands", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            **options,
        )
        self._outcome = ThreadPoolExecutor(1).submit(self._wait)

    def _wait(self) -> R:
        request = self.experiment.model_dump_json().encode()
        try:
            output, log = self._process.communicate(request, _LONGEST_SECONDS)
        except subprocess.TimeoutExpired:
            self.cancel()
            raise Refusal("its steps took over ten minutes. Try a smaller batch.") from None
        if (status := self._process.returncode) == 0:
            return self._kind.model_validate_json(output.splitlines()[-1])
        last_words = log.decode(errors="replace").strip().rpartition("\n")[2]
        cause = "It may have run out of memory: try a smaller batch." if status < 0 else last_words
        raise Refusal(f"the worker ended early. {cause[:300]}")

    @property
    def is_done(self) -> bool:
        return self._outcome.done()

    def result(self) -> R:
        try:
            return self._outcome.result()
        finally:
            self.cancel()

    def cancel(self) -> None:
        self._process.kill()


def measure(experiment: Experiment) -> Errand[Timing]:
    """Raises Refusal if the network could not train on this machine."""
    ledger = Ledger.of(experiment)
    if not ledger.analysis.checked().rows:
        raise Refusal("there are no layers to measure.")
    if UNKNOWN in ledger.analysis.input_shape:
        raise Refusal("the input's size varies. Give it a fixed one to measure.")
    require_memory(training_memory(ledger.analysis, ledger.scenario))
    exact = experiment.training.but(precision="float32")  # as the estimate beside it is
    return Errand(Timing, experiment.but(training=exact), "measure")


def find_rate(workspace: Workspace, experiment: Experiment) -> Errand[RateTest]:
    recipe = recipe_in(workspace, anchored(experiment, Path.cwd()))
    return Errand(RateTest, recipe.experiment, "find-rate", str(workspace.cache))
