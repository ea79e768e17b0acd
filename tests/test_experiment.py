import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.architecture import analyse
from lab.calculator.rewrites import add_starter
from lab.errors import Refusal
from lab.experiment import dump_experiment, editing, parse_experiment, setting_at, with_values
from lab.layers import Layer
from lab.presets import load_experiment, presets

FILE = """
model:
  layers:
    - {type: Flatten}
    - {type: Dense, name: hidden, units: 8, kernel_regularizer: l2}
    - {type: Dense, units: 4, activation: null}
    - {type: Output}
training: {optimizer: {type: SGD, learning_rate: 1e-3}}
sweep: {space: {model.layers.hidden.units: {values: [4, 8]}}}
"""


def test_defaults_names_and_numbers():
    experiment = parse_experiment(FILE)
    assert editing.layer_names(experiment) == ["flatten_1", "hidden", "dense_1", "output_1"]
    assert experiment.training.optimizer.learning_rate == 0.001
    assert setting_at(experiment, "model.layers.hidden.kernel_regularizer.l2").value == 0.01
    assert (experiment.training.early_stopping, experiment.training.patience) == (True, 10)
    assert (experiment.sweep.sampler, experiment.sweep.prune) == ("random", True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("training:", "trainnig:", 'unknown key "trainnig". Did you mean "training"?'),
        ("units: 8", "unit: 8", 'hidden: unknown key "unit". Did you mean "units"?'),
        ("Flatten", "flaten", 'unknown layer type "flaten". Did you mean "Flatten"?'),
        (
            "units: 4",
            "units: 0",
            "layer 3 (Dense) units: must be greater than or equal to 1; got 0",
        ),
        ("units: 4,", "", "layer 3 (Dense) units: is missing"),
        ("units: 8", "units: 2.5", "hidden units: must be a whole number; got 2.5"),
        ("units: 8", "units: true", "units cannot be true or false"),
        ("1e-3", ".nan", "training.optimizer.learning_rate: must be a finite number"),
        ("SGD", "Adma", 'Did you mean "Adam"?'),
        ("1e-3", "1, clipnorm: 1, clipvalue: 1", "set only one of"),
        ("{type: Flatten}", "{type: Flatten, name: hidden}", 'two layers are named "hidden"'),
        ("name: hidden", "name: a.b", '"a.b" cannot name a layer'),
        ("{type: Flatten}", "{type: MaxPooling2D, pool_size: [2]}", "a list of 2; got [2]"),
        ("{values: [4, 8]}", "{low: 0, high: 1, scale: log}", "a log scale needs low above 0"),
        ("{type: Output}", "{type: Output", "is not valid YAML"),
        ("units: 8", "units: 8, units: 9", "duplicate key"),
        ("units: 8", "units: !!python/name:os.system ''", "is not valid YAML"),
    ],
)
def test_a_wrong_file_names_its_fault(old, new, message):
    with pytest.raises(Refusal) as refusal:
        parse_experiment(FILE.replace(old, new))
    assert message in str(refusal.value)


def test_the_other_spellings_that_keras_takes():
    spelt = "activation: swish, kernel_initializer: HeNormal, kernel_regularizer: l1_l2"
    layer = parse_experiment(FILE.replace("kernel_regularizer: l2", spelt)).model.layers[1]
    assert (layer.activation, layer.kernel_initializer) == ("silu", "he_normal")
    assert dict(layer.kernel_regularizer) == {"l1": 0.01, "l2": 0.01}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(encoding):
    assert parse_experiment(FILE.replace("\n", "\r\n").encode(encoding)) == parse_experiment(FILE)


def test_json_with_tabs_and_escapes():
    document = {"name": "café 🙂", "model": {"layers": ["Flatten"]}}
    assert parse_experiment(json.dumps(document, indent="\t"), "a.JSON").name == "café 🙂"


def test_aliases_cannot_blow_a_file_up():
    levels = ", ".join(f"&a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12))
    with pytest.raises(Refusal, match="too many values"):
        parse_experiment(FILE.replace("[4, 8]", f"[&a0 [1], {levels}]"))


@pytest.mark.parametrize("name", presets())
def test_presets_survive_their_file(name):
    experiment = load_experiment(name)
    assert parse_experiment(dump_experiment(experiment)) == experiment


@given(st.text(min_size=1, max_size=30))
def test_any_name_survives_the_file(name):
    experiment = with_values(parse_experiment(FILE), {"name": name})
    assert parse_experiment(dump_experiment(experiment).encode()).name == name


def test_a_source_is_relative_to_its_file(tmp_path):
    (tmp_path / "pets.yaml").write_text(FILE + "data: {source: ../photos}")
    experiment = load_experiment(tmp_path / "pets.yaml")
    assert (experiment.name, experiment.data.source) == ("pets", str(tmp_path.parent / "photos"))


ACTIONS = st.sampled_from(["add", "duplicate", "move", "remove"])


@given(st.lists(st.tuples(ACTIONS, st.integers(0, 99), st.sampled_from(list(Layer.types)))))
def test_any_edits_match_a_plain_list_and_survive_the_file(edits):
    experiment = parse_experiment(FILE)
    for action, number, type in edits:
        names = editing.layer_names(experiment)
        name = names[number % len(names)] if names else None
        if action == "add" or name is None:
            analysis = analyse(experiment.model, (8, 8, 1))
            experiment, new = add_starter(experiment, analysis, type, name or "input")
            assert [other for other in editing.layer_names(experiment) if other != new] == names
            continue
        if action == "duplicate":
            experiment, new = editing.duplicate_layer(experiment, name)
            is_head = setting_at(experiment, f"model.layers.{name}").value.type == "Output"
            names.insert(names.index(name) + (not is_head), new)
        elif action == "move":
            experiment = editing.move_layer(experiment, name, 0)
            names.sort(key=lambda other: other != name)
        else:
            experiment = editing.remove_layer(experiment, name)
            names.remove(name)
        assert editing.layer_names(experiment) == names
    assert bool(experiment.sweep.space) == ("hidden" in editing.layer_names(experiment))
    assert parse_experiment(dump_experiment(experiment)) == experiment


BRANCHED = """model:
  layers:
    - {type: Dense, name: a, units: 4}
    - {type: Dense, name: b, units: 4}
    - {type: Reuse, name: c, layer: b, inputs: a}
    - {type: Add, name: d, inputs: [b, c]}
"""


def wiring(experiment):
    return {x.name: " ".join(x.inputs) for x in editing.wired(experiment.model.layers)}


def test_edits_keep_branches_connected():
    experiment = parse_experiment(BRANCHED)
    new = editing.new_layer(experiment, "Dropout", name="x")
    before = wiring(experiment)
    assert wiring(editing.add_layer(experiment, new, "a")) == before | {"x": "a", "b": "x"}
    assert wiring(editing.add_layer(experiment, new, "b")) == before | {"x": "b", "d": "x c"}
    assert wiring(editing.remove_layer(experiment, "a")) == {"b": "input", "c": "input", "d": "b c"}
    renamed = editing.rename_layer(experiment, "b", "z")
    assert (wiring(renamed)["d"], renamed.model.layers[2].layer) == ("z c", "z")


def test_a_second_output_branches_off():
    experiment = parse_experiment("model: {layers: [Flatten, {type: Dense, units: 4}, Output]}")
    experiment = editing.add_layer(experiment, editing.new_layer(experiment, "Output"), "flatten_1")
    assert list(wiring(experiment).items())[1:] == [
        ("output_2", "flatten_1"),
        ("dense_1", "flatten_1"),
        ("output_1", "dense_1"),
    ]


def test_the_search_follows_a_renamed_layer():
    experiment = editing.rename_layer(parse_experiment(FILE), "hidden", "wide")
    assert list(experiment.sweep.space) == ["model.layers.wide.units"]


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner),
    max_leaves=6,
)
PATHS = ["name", "data", "model.input", "model.layers", "model.layers.hidden.kernel_regularizer"]


@given(st.sampled_from([*PATHS, "training.optimizer", "training.epochs", "sweep.space"]), JUNK)
def test_junk_is_refused_or_kept_but_never_crashes(path, junk):
    try:
        experiment = with_values(parse_experiment(FILE), {path: junk})
    except Refusal as refusal:
        assert str(refusal)
    else:
        assert parse_experiment(dump_experiment(experiment)) == experiment
