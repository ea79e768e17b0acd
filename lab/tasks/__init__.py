"""Tasks: what a network is for. Nothing outside a task may depend on which one it is."""

from lab.errors import unknown
from lab.tasks.base import Objective, Task
from lab.tasks.classify import Classify
from lab.tasks.multilabel import Multilabel
from lab.tasks.regress import Forecast, Regress

__all__ = ["TASKS", "Objective", "Task", "task_named"]

TASKS: dict[str, Task] = {
    task.name: task for task in (Classify(), Multilabel(), Regress(), Forecast())
}


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise unknown("task", name, TASKS)
    return TASKS[name]
