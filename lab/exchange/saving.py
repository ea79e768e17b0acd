"""The files that a counted network can be saved as, by suffix."""

from collections.abc import Callable
from typing import NamedTuple

from lab.calculator.ledger import Ledger
from lab.exchange.code import keras_code
from lab.experiment import Experiment, dump_experiment


class Format(NamedTuple):
    label: str
    write: Callable[[Experiment, Ledger], str]


FORMATS = {
    "py": Format("Keras code", lambda _, ledger: keras_code(ledger.analysis)),
    "yaml": Format("Experiment file", lambda experiment, _: dump_experiment(experiment)),
    "csv": Format("Table as CSV", lambda _, ledger: ledger.to_csv()),
    "md": Format("Table as Markdown", lambda _, ledger: ledger.to_markdown()),
}
