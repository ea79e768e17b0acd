"""Narrowing and importance, on a synthetic objective, over 100 seeds"""

from statistics import median

from benchmarks.bench import header, row
from benchmarks.synthetic import RATE, shortfall, swept
from lab.sweeps.importance import importances

SEEDS = range(100)


def measure(bench):
    header("trials", "rounds", "median shortfall", "beats one round", "finds what matters")
    for trials in (24, 48, 96):
        for rounds in (1, 2, 3):
            boards = [swept(trials, rounds, seed) for seed in SEEDS]
            gaps = list(map(shortfall, boards))
            if rounds == 1:
                plain = gaps
            wins = sum(ours < theirs for ours, theirs in zip(gaps, plain, strict=True))
            found = sum(next(iter(importances(board))) == RATE for board in boards)
            row(trials, rounds, f"{median(gaps):.4f}", f"{wins}%" * (rounds > 1), f"{found}%")
