"""Tasks: what a network is for. Nothing outside a task may depend on which one it is."""

from lab.errors import unknown
from lab.tasks.base import Objective, Task
from lab.tasks.classify import Classify
from lab.tasks.ctc import Ctc
from lab.tasks.language import LanguageModel
from lab.tasks.multilabel import Multilabel
from lab.tasks.regress import Forecast, Regress
from lab.tasks.seq2seq import Seq2Seq
from lab.tasks.word_vectors import WordVectors

__all__ = ["TASKS", "Objective", "Task", "task_named"]

TASKS: dict[str, Task] = {
    task.name: task
    for task in (
        Classify(),
        Multilabel(),
        Regress(),
        Forecast(),
        LanguageModel(),
        WordVectors(),
        Seq2Seq(),
        Ctc(),
    )
}


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise unknown("task", name, TASKS)
    return TASKS[name]
