"""Measuring a network in a worker of its own, so that its memory is its own too."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from lab.arithmetic import UNKNOWN
from lab.calculator.ledger import Ledger
from lab.errors import Refusal
from lab.experiment import Experiment
from lab.jobs.service import worker_options
from lab.plan import chosen_backend
from lab.recipe import require_memory, training_memory
from lab.results import Timing

_LONGEST_SECONDS = 600


class Measurement:
    """It starts at once. Raises Refusal if the network could not train on this machine."""

    def __init__(self, experiment: Experiment) -> None:
        ledger = Ledger.of(experiment)
        if not ledger.analysis.checked().rows:
            raise Refusal("there are no layers to measure.")
        if UNKNOWN in ledger.analysis.input_shape:
            raise Refusal("the input's size varies. Give it a fixed one to measure.")
        require_memory(training_memory(ledger.analysis, ledger.scenario))
        self.experiment = experiment
        self._process = subprocess.Popen(
            [sys.executable, "-m", "lab.engine.measuring"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            **worker_options(chosen_backend()),
        )
        self._outcome = ThreadPoolExecutor(1).submit(self._wait)

    def _wait(self) -> Timing:
        request = self.experiment.model_dump_json(include={"model", "training"}).encode()
        try:
            output, log = self._process.communicate(request, _LONGEST_SECONDS)
        except subprocess.TimeoutExpired:
            self.cancel()
            raise Refusal("a few steps took over ten minutes. Try a smaller batch.") from None
        if (status := self._process.returncode) == 0:
            return Timing.model_validate_json(output.splitlines()[-1])
        last_words = log.decode(errors="replace").strip().rpartition("\n")[2]
        cause = "It may have run out of memory: try a smaller batch." if status < 0 else last_words
        raise Refusal(f"the measuring worker ended early. {cause[:300]}")

    @property
    def is_done(self) -> bool:
        return self._outcome.done()

    def result(self) -> Timing:
        return self._outcome.result()

    def cancel(self) -> None:
        self._process.kill()
