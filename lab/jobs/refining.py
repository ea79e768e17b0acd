"""More of a sweep: its rest, further trials, another round, or fresh seeds for its leaders."""

import secrets
from itertools import count, islice

from lab.errors import Refusal
from lab.experiment import with_values
from lab.experiment.data import MAX_FOLDS
from lab.experiment.training import MAX_SEED
from lab.jobs.again import backend_of, requeuing
from lab.jobs.queue import reachable, recipe_in, submit_run
from lab.plan import chosen_backend
from lab.store import Run, State, Sweep
from lab.store.records import Entrant, Group
from lab.store.workspace import number_in
from lab.sweeps.board import Board
from lab.sweeps.confirmation import Confirmation
from lab.sweeps.narrowing import NextRound

HERE = "none"  # as a cluster's address: this machine
ROUND_TRIALS = 12
TOP, SEEDS, MOST_ENTRANTS = 3, 5, 10


def _backend(sweep: Sweep) -> str:
    """That of its trials. Raises Refusal if further ones could not be compared with them."""
    if not (first := next((trial for trial in sweep.trials() if trial.has_model), None)):
        return chosen_backend()
    first.dataset()
    return chosen_backend() if first.status.worker else backend_of(first)


def resume_sweep(
    sweep: Sweep,
    more_trials: int | None = None,
    next_round: NextRound | None = None,
    cluster: str | None = None,
) -> None:
    """Queue its unfinished trials, then the rest of its budget or this many new ones.

    Given `next_round`, the new ones are drawn from the space that it makes. Given `cluster`, the
    trials go there from now on.
    """
    address = None if cluster == HERE else reachable(cluster or sweep.header.cluster)
    with requeuing(sweep, _backend(sweep)) as recorder:
        experiment, board = sweep.experiment, Board.of(sweep)
        if more_trials is not None:
            if more_trials < 1:
                raise Refusal(f"the number of further trials must be 1 or more; got {more_trials}.")
            # A round takes the place of whatever was left. Mere trials come on top of it.
            is_over = next_round or recorder.status.state is State.DONE
            total = more_trials + (len(board.trials) if is_over else sweep.header.planned)
            values = {"sweep.trials": total, "sweep.max_minutes": None}
            values |= {"sweep.rounds": 1} if is_over else {}
            longer = with_values(experiment, values)
            if next_round:
                recorder.update(later_rounds=(*board.rounds[1:], next_round(experiment, board)))
            sweep.replan(longer, total)
        elif recorder.status.state is State.DONE:
            raise Refusal(f"{sweep.id} is done. To search further, say how many more trials.")
        sweep.amend(cluster=address)


def confirm(sweep: Sweep, top: int = TOP, seeds: int = SEEDS) -> list[Run]:
    """Train the starting experiment and the best trials again, as runs on seeds of their own."""
    if not (1 <= top <= MOST_ENTRANTS and 2 <= seeds <= MAX_FOLDS):
        raise Refusal(
            f"confirming takes 1 to {MOST_ENTRANTS} trials and 2 to {MAX_FOLDS} seeds; got {top} "
            f"and {seeds}."
        )
    summary, workspace = sweep.summary(), sweep.workspace
    if summary.state.is_active:
        raise Refusal(f"{sweep.id} is still {summary.state}. Let it end first, or stop it.")
    if (earlier := Confirmation.of(sweep)) and earlier.is_active:
        raise Refusal(f"{sweep.id} is being confirmed already.")
    ended = [x for x in summary.ranked if x.state in (State.DONE, State.PRUNED)]
    leaders = [Run(workspace, trial.id) for trial in ended[:top]]
    if not leaders:
        raise Refusal(f"{sweep.id} has no finished trial to confirm.")
    start = sweep.experiment.but(sweep=None, parent=None, name=f"{summary.name[:190]} start")
    experiments = {None: start} | {number_in(x.id): x.experiment.but(parent=x.id) for x in leaders}
    backend, used = _backend(sweep), {each.training.seed for each in experiments.values()}
    following = (seed % (MAX_SEED + 1) for seed in count(start.training.seed))
    fresh = list(islice((seed for seed in following if seed not in used), seeds))
    for experiment in experiments.values():  # all of them, or none
        recipe_in(workspace, experiment)
    entrants = []
    for number, experiment in experiments.items():
        group = Group(key=secrets.token_hex(4), kind="seeds")
        seeded = (with_values(experiment, {"training.seed": seed}) for seed in fresh)
        ids = [submit_run(workspace, each, group=group, backend=backend).id for each in seeded]
        entrants.append(Entrant(trial=number, group=group, runs=tuple(ids)))
    sweep.amend(entrants=tuple(entrants))
    return [Run(workspace, id) for entrant in entrants for id in entrant.runs]
