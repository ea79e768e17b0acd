"""Runs and sweeps on disk. docs/workspace.md describes the files."""

from lab.store.entry import Entry
from lab.store.recorder import Recorder, RunRecorder
from lab.store.records import State
from lab.store.run import Run, RunSummary
from lab.store.snapshot import Outdated, Snapshot
from lab.store.sweep import Sweep, SweepSummary
from lab.store.workspace import Workspace

__all__ = [
    "Entry",
    "Outdated",
    "Recorder",
    "Run",
    "RunRecorder",
    "RunSummary",
    "Snapshot",
    "State",
    "Sweep",
    "SweepSummary",
    "Workspace",
]
