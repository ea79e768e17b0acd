"""What the tests of commands share."""

import time

RATE = "training.optimizer.learning_rate"
FOREVER = {"epochs": 100_000, "early_stopping": False}


def wait_for(terminal, id, condition):
    deadline = time.monotonic() + 120
    while not condition(shown := terminal.json("show", id)):
        assert time.monotonic() < deadline, shown
    return shown
