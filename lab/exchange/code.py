"""A network as a Keras script.

The layers are built and connected as for training, but with a stand-in for Keras that writes down
each call. So the script cannot differ from the model.
"""

import keyword
import re
import textwrap
from itertools import count, groupby
from typing import Any

from lab.architecture import Analysis
from lab.architecture.folding import Item, folded
from lab.architecture.wiring import ends, flow
from lab.arithmetic import known
from lab.layers import Layer, Signal
from lab.layers.attention import MultiHeadAttention
from lab.layers.base import INPUT, INSIDE
from lab.layers.decoding import TARGET

_RESERVED = {"x", "i", "keras", "layers", "ops", "inputs", "target", "range", *keyword.kwlist}
_POSITIONAL = ("filters", "units", "kernel_size", "pool_size", "rate", "target_shape")
_UNBROKEN = "\0"  # a space at which a line may not wrap
_SCRIPT = """import keras
from keras import {imports}


def build_model():
{body}


if __name__ == "__main__":
    build_model().summary()
"""


class _Code:
    """Stands for any value. What is done to it becomes its text."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __getattr__(self, name: str) -> "_Code":
        is_imported = self.text == "keras" and name in ("layers", "ops")
        return _Code(name if is_imported else f"{self.text}.{name}")

    def __call__(self, *values: Any, **named: Any) -> "_Code":
        ordered = sorted(named, key=lambda key: (key == "name", key not in _POSITIONAL))
        arguments = [*map(_spelt, values), *(f"{key}={_spelt(named[key])}" for key in ordered)]
        return _Code(f"{self.text}({', '.join(arguments)})")

    def __getitem__(self, index: Any) -> "_Code":
        return _Code(f"{self.text}[{_spelt(index).strip('()')}]")


def _spelt(value: Any) -> str:
    if isinstance(value, _Code):
        return value.text
    if isinstance(value, list):
        return f"[{', '.join(map(_spelt, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(_spelt, value))}{',' * (len(value) == 1)})"
    if isinstance(value, slice):
        return f"{value.start or ''}:" + f":{value.step}" * bool(value.step)
    return "..." if value is ... else repr(value).replace("'", '"')  # strings are checked names


def _is_frozen_late(layer: Layer) -> bool:
    return isinstance(layer, MultiHeadAttention) and not layer.trainable


class _Script:
    """The value being worked on is always `x`. It gets a second name if it is needed later."""

    def __init__(self, analysis: Analysis) -> None:
        self.keras, self.taken = _Code("keras"), set(_RESERVED)
        self.lines: dict[str, list[str]] = {row.name: [] for row in analysis.rows}
        self.pending: list[str] = []
        self.shared = {row.applied.name for row in analysis.rows if row.applied.name != row.name}
        self.shared |= {x.name for x in analysis.layers if _is_frozen_late(x)}
        self.built: dict[str, _Code] = {}
        self.unread = {name: {x.name for x in rows} for name, rows in analysis.readers.items()}
        self.results = ends(analysis.layers)
        self.live: dict[str, _Code] = {}
        self.current: str | None = None

    def variable(self, wanted: str) -> str:
        stem = re.sub(r"\W", "_", wanted).lstrip("0_")
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        self.taken.add(name := next(each for each in names if each not in self.taken))
        return name

    def assign(self, name: str, value: _Code) -> _Code:
        self.pending.append(f"{name}{_UNBROKEN}={_UNBROKEN}{value.text}")
        return _Code(name)

    def hold(self, mask: _Code) -> _Code:
        return self.assign(self.variable("mask"), mask)

    def apply(self, name: str, layer: Layer, signals: list[Signal]) -> _Code:
        if name == layer.name:
            self.built[name] = layer.build(self.keras)
            if name in self.shared:
                self.built[name] = self.assign(self.variable(f"{name}_layer"), self.built[name])
        call = layer.connect(self.keras, self.built[layer.name], *signals)
        done = []
        for source in list(self.live):
            self.unread[source].discard(name)
            if not self.unread[source] and source not in self.results:
                done.append(self.live.pop(source).text)
        if self.current in self.live:
            value = self.live[self.current]
            label = "branch" if INSIDE in name else self.current
            value.text = self.assign(self.variable(label), value).text
        self.taken -= set(done) - _RESERVED
        self.live[name], self.current = self.assign("x", call), name
        if _is_frozen_late(layer):
            self.assign(f"{self.built[layer.name].text}.trainable", _Code("False"))
        self.lines[name], self.pending = self.pending, []
        return self.live[name]


def keras_code(analysis: Analysis) -> str:
    script, shape = _Script(analysis.checked()), tuple(map(known, analysis.input_shape))
    inputs: Any = _Code("inputs")
    lines = [f'inputs = keras.Input({_spelt(shape)}, name="{INPUT}")']
    if analysis.sources[1:]:
        inputs = [inputs, _Code("target")]
        lines.append(f'target = keras.Input((None,), name="{TARGET}")')
    outputs = flow(script.keras, analysis.layers, inputs, script.apply, script.hold)
    results = [outputs[name].x for name in script.results]
    for item in folded(analysis):
        lines += _statements(item, script) if not item.is_block else _block(item, script)
    last = _spelt(results if results[1:] else results[0])
    lines.append(f"return keras.Model({_spelt(inputs)}, {last})")
    body = re.sub(r"\n{3,}", "\n\n", "\n".join(map(_wrapped, lines)))
    imports = "layers, ops" if re.search(r"[ (]ops\.", body) else "layers"
    return _SCRIPT.format(imports=imports, body=body)


def _statements(item: Item, script: _Script) -> list[str]:
    return [line for row in item.rows for line in script.lines[row.name]]


def _block(item: Item, script: _Script) -> list[str]:
    """Repeats that differ only in their number become a loop."""
    lines = ["", f"# {item.name}: {item.description}"]
    if getattr(item.layer, "repeat", 1) == 1:
        return [*lines, *_statements(item, script), ""]
    copies = {
        int(number): [line for row in rows for line in script.lines[row.name]]
        for number, rows in groupby(item.rows, lambda row: row.name.split(INSIDE)[1])
    }

    def general(number: int) -> list[str]:
        stem = f'"{item.name}{INSIDE}'
        return [line.replace(f"{stem}{number}", f"f{stem}{{i}}") for line in copies[number]]

    for body, group in groupby(copies, general):
        first, *rest = group
        loop = [f"for i in range({first}, {first + len(rest) + 1}):", *(f"    {x}" for x in body)]
        lines += loop if rest else copies[first]
    return [*lines, ""]


def _wrapped(line: str) -> str:
    if not line or line.startswith("#"):
        return line and f"    {line}"
    indent = " " * (4 + len(line) - len(line.lstrip()))
    line = re.sub(r"^return ", f"return{_UNBROKEN}", line.lstrip())
    wrapper = textwrap.TextWrapper(100, indent, indent + "    ", break_long_words=False)
    wrapper.break_on_hyphens = False
    return wrapper.fill(line).replace(_UNBROKEN, " ")
