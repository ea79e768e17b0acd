"""The experiment file."""

import io
import json
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from lab.errors import Refusal
from lab.experiment.parts import Experiment, with_parts_apart
from lab.experiment.validation import validate

MAX_BYTES = 256_000
MAX_VALUES = 50_000


def read_yaml(content: bytes | str) -> Any:
    try:
        document = YAML(typ="safe", pure=True).load(content)
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        raise Refusal(f"line {line} is not valid YAML: {error.problem}.") from None
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise Refusal(f"it is not YAML text in UTF-8: {str(error).splitlines()[0]}.") from None
    # An alias repeats a value without its text, so a small file can unfold without end.
    pending, budget = [document], MAX_VALUES
    while pending:
        if isinstance(value := pending.pop(), dict | list | tuple):
            if (budget := budget - len(value)) < 0:
                raise Refusal(f"it holds too many values. The limit is {MAX_VALUES:,}.")
            pending += value.values() if isinstance(value, dict) else value
    return document


def parse_list(typed: str) -> Any:
    """Values separated by commas, spelt as in a file. If that fails, validation will say so."""
    try:
        return read_yaml(f"[{typed}]")
    except Refusal:
        return typed


def parse_sizes(typed: str) -> Any:
    """A list as people type one: 64x64x3, (3, 3), ? 8, or [[0, 1], [0, 1]]."""
    text = typed.strip().replace("(", "[").replace(")", "]").replace("?", "null")
    values = parse_list(re.sub(r"[x×*,\s]+", ", ", re.sub(r"(?<=\[)\s+", "", text)))
    is_bracketed = len(values) == 1 and isinstance(values[0], list)
    return values[0] if is_bracketed else values


def _read_json(content: bytes | str) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"it is not valid JSON: {error}.") from None


def parse_experiment(content: bytes | str, file_name: str = "experiment.yaml") -> Experiment:
    """Read YAML or JSON. An experiment with no name takes its file's."""
    if len(content) > MAX_BYTES:
        raise Refusal(f"it is over {MAX_BYTES // 1000} kB, too large for an experiment file.")
    file = Path(file_name)
    document = _read_json(content) if file.suffix.lower() == ".json" else read_yaml(content)
    if not isinstance(document, dict):
        raise Refusal("it must hold keys and values, such as model: and data:.")
    return validate({"name": file.stem[:200], **document})


def dump_experiment(experiment: Experiment) -> str:
    """The experiment as a short file: settings at their defaults are left out.

    So is its parent, whose id would name another run in another workspace.
    """
    document = experiment.model_dump(mode="json", exclude_defaults=True, exclude={"parent"})
    document["model"] = with_parts_apart(document["model"])
    yaml = YAML(typ="safe", pure=True)
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = 200
    text = io.StringIO()
    yaml.dump({"name": experiment.name, "task": experiment.task, **document}, text)
    return text.getvalue()
