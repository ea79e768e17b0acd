"""Sweeps over a synthetic objective whose answer is known, with the real sampler and pruner.

The score is 0.9 at a learning rate of 0.003, a dropout rate of 0.2 and a width of 64. The learning
rate matters most, the two others a little, and the L2 strength not at all.
"""

import math
import random
from datetime import UTC, datetime

from lab.experiment import validate
from lab.store import RunSummary, State
from lab.store.records import Header, Status
from lab.sweeps.board import Board
from lab.sweeps.narrowing import round_the_best
from lab.sweeps.pruner import Pruner
from lab.sweeps.searcher import Searcher
from lab.sweeps.space import Space
from lab.tasks import Objective

RATE, DROPOUT = "training.optimizer.learning_rate", "model.layers.drop.rate"
UNITS, L2 = "model.layers.hidden.units", "model.kernel_regularizer.l2"
SPACE = {
    RATE: {"low": 1e-5, "high": 1e-1, "scale": "log"},
    DROPOUT: {"low": 0, "high": 0.8},
    UNITS: {"values": [16, 32, 64, 128]},
    L2: {"low": 1e-6, "high": 1e-2, "scale": "log"},
}
EPOCHS, BEST = 9, 0.9
OBJECTIVE = Objective(name="val_accuracy", direction="max")


def experiment_of(space=SPACE, **search):
    layers = [
        "Flatten",
        {"type": "Dense", "name": "hidden", "units": 32},
        {"type": "Dropout", "name": "drop", "rate": 0.1},
        "Output",
    ]
    sweep = {"space": space, **search}
    return validate(
        {"data": {"source": "fashion-mnist"}, "model": {"layers": layers}, "sweep": sweep}
    )


def truth(values):
    rate, width = math.log10(values[RATE] / 0.003), math.log2(values[UNITS] / 64)
    return BEST - 0.06 * rate**2 - 0.25 * (values[DROPOUT] - 0.2) ** 2 - 0.008 * width**2


def trial(number, values, scores, state=State.DONE, round=1, **status):
    header = Header(
        name=f"synthetic #{number}",
        created=datetime.fromtimestamp(number, UTC),
        objective=OBJECTIVE,
        planned=EPOCHS,
        values=values,
        round=round,
        costs={"params": 795 * values.get(UNITS, 32) + 10, "macs": 794 * values.get(UNITS, 32)},
    )
    history = [
        {"epoch": epoch, "seconds": 0.1 + number % 7 / 50, OBJECTIVE.name: score}
        for epoch, score in enumerate(scores, 1)
    ]
    return RunSummary(f"sweep-1.{number}", header, Status(state=state, **status), history, [])


def swept(trials, rounds=1, seed=0, prune=True, space=SPACE):
    experiment = experiment_of(space, seed=seed)
    spaces, done = [experiment.sweep.space], []
    pruner, noise = Pruner(EPOCHS, prune), random.Random(seed)
    for round in range(1, rounds + 1):
        if done:
            spaces = [*spaces, round_the_best(experiment, Board(done, spaces))]
        searcher = Searcher(Space(experiment, spaces[-1]), experiment.sweep, round)
        while len(done) < trials * round / rounds:
            values, number, scores, state = searcher.ask(), len(done) + 1, [], State.DONE
            luck = noise.gauss(0, 0.002)
            for epoch in range(1, EPOCHS + 1):
                scores.append((truth(values) + luck) * (1 - 0.3 / epoch + 0.3 / EPOCHS))
                if epoch in pruner.rungs(EPOCHS) and pruner.should_prune(
                    number, epoch, max(scores)
                ):
                    state = State.PRUNED
                    break
            done.append(trial(number, values, scores, state, round))
    return Board(done, spaces)


def shortfall(board):
    """How far the winner's true score is from the best possible."""
    return BEST - truth(max(board.trials, key=lambda x: x.score).header.values)
