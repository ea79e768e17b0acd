"""Links, and Keras configurations written out by hand."""

import base64
import io
import json
import zipfile
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.errors import Refusal
from lab.exchange import links
from lab.exchange.opening import open_file
from lab.experiment import Experiment
from lab.presets import load_experiment
from lab.recipe import calculate
from tests.graphs import random_graph


def packed(content):
    return base64.urlsafe_b64encode(zlib.compress(content)).decode()


@pytest.mark.parametrize("seed", range(10))
def test_a_link_reproduces_the_architecture(seed):
    experiment = Experiment(name="ü & ?", model=random_graph(seed)[0], training={"batch_size": 7})
    url = f"http://127.0.0.1:8501/calculator?net={links.encode(experiment)}&precision=mixed"
    assert load_experiment(url) == experiment


def test_a_link_never_carries_data():
    experiment = load_experiment("small-cnn")
    assert b"fashion" not in zlib.decompress(
        base64.urlsafe_b64decode(links.encode(experiment) + "==")
    )
    forged = links.decode(packed(experiment.model_dump_json().encode()))
    assert (forged.data, forged.model) == (None, experiment.model)


def test_a_damaged_or_enormous_link_is_refused():
    code = links.encode(load_experiment("lenet-5"))
    for damaged in (code[:-9], code[3:], "é", ""):
        with pytest.raises(Refusal, match="damaged"):
            links.decode(damaged)
    with pytest.raises(Refusal, match="too large"):
        links.decode(packed(b" " * 10**8))


def layer(kind, name, *inputs, **config):
    """As Keras 2 wrote one."""
    calls = [[[source, 0, 0, {}] for source in inputs]] if inputs else []
    return {
        "class_name": kind,
        "name": name,
        "config": {"name": name, **config},
        "inbound_nodes": calls,
    }


def functional(*layers):
    start = layer("InputLayer", "in", batch_input_shape=[None, 8, 8, 3])
    ends = {"input_layers": [["in", 0, 0]], "output_layers": [[layers[-1]["name"], 0, 0]]}
    return {"class_name": "Functional", "config": {"layers": [start, *layers], **ends}}


def opened(document, name="model.json"):
    return open_file(io.BytesIO(json.dumps(document).encode()), name)


OLD = functional(
    layer(
        "Conv2D",
        "conv/1",
        "in",
        filters=3,
        kernel_size=[3, 3],
        padding="same",
        kernel_constraint={"class_name": "MaxNorm"},
    ),
    layer("BatchNormalization", "bn", "conv/1", axis=[3]),
    layer("LeakyReLU", "input", "bn", alpha=0.2),
    layer("Add", "add", "in", "input"),
)


def test_keras_2_json_opens_and_says_what_it_left_out():
    experiment, notes = opened(OLD)
    analysis = calculate(experiment, None).checked()
    assert [row.name for row in analysis.rows] == ["conv_1", "bn", "input_2", "add"]
    assert (analysis.params, analysis.layers[2].negative_slope) == (84 + 12, 0.2)
    assert analysis.layers[3].inputs == ("input", "input_2")
    assert notes == ("Left out kernel_constraint of conv_1, which changes no shape or count.",)


def test_every_unsupported_layer_is_named_and_nothing_runs(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    document = functional(
        layer("Lambda", "magic", "in", function=code),
        layer("Conv2D", "first", "magic", filters=1, kernel_size=1, data_format="channels_first"),
        layer("Dense", "mine", "first", units=1) | {"module": "my_layers"},
    )
    with pytest.raises(Refusal) as refusal:
        opened(document)
    assert str(refusal.value) == (
        "it has layers that are not supported: magic (Lambda), first (Conv2D with "
        "data_format='channels_first') and mine (Dense)."
    )
    assert not (tmp_path / "ran").exists()


def test_nested_models_cannot_multiply_without_end():
    model = {"class_name": "Sequential", "config": {"layers": []}}
    for _ in range(6):
        model = functional(model | {"name": "inner", "inbound_nodes": [[["in", 0, 0, {}]]] * 500})
    with pytest.raises(Refusal, match="over 1,000 layers"):
        opened(model)


def test_files_that_are_no_model():
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("config.json", " " * 20_000_000)
    for file, name, cause in (
        (bomb, "a.keras", "over 16 MB"),
        (io.BytesIO(b"\x89HDF"), "a.KERAS", "not a Keras 3"),
        (io.BytesIO(b"\x89HDF"), "a.h5", "Save it as .keras"),
        (io.BytesIO(b'{"class_name": "Mine", "config": {}}'), "a.json", "subclassed"),
    ):
        with pytest.raises(Refusal, match=cause):
            open_file(file, name)


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


@given(st.integers(0, 999), st.sampled_from([None, 0, -1, "", "in", [], {}, [[]], 1e400, True]))
def test_a_damaged_configuration_opens_or_is_refused(position, junk):
    document = json.loads(json.dumps(OLD))
    every = list(places(document))
    container, key = every[position % len(every)]
    container[key] = junk
    try:
        assert opened(document).experiment.model.layers
    except Refusal as refusal:
        assert str(refusal)
