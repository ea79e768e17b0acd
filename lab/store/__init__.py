"""Runs and sweeps on disk. docs/workspace.md describes the files."""

from lab.store.entry import Entry
from lab.store.recorder import Recorder, RunRecorder
from lab.store.records import State
from lab.store.run import Run, RunSummary
from lab.store.sweep import Sweep, SweepSummary
from lab.store.workspace import Workspace

__all__ = [
    "Entry",
    "Recorder",
    "Run",
    "RunRecorder",
    "RunSummary",
    "State",
    "Sweep",
    "SweepSummary",
    "Workspace",
]
