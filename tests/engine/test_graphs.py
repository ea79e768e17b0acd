"""Random graphs, held to real Keras."""

import os
from math import prod

import keras
import numpy as np
import pytest
from keras import ops

from lab.architecture import analyse
from lab.architecture.wiring import flow
from lab.arithmetic import known
from lab.backends import backend
from lab.engine.network import Network
from lab.exchange.code import keras_code
from lab.exchange.keras_files import parse_keras
from lab.experiment import Model
from lab.layers import Layer
from lab.recipe import calculate
from tests.graphs import SHAPES, example_of, random_graph, stricter_than_keras

MORE = int(os.environ.get("LAYERLAB_GRAPHS", 1))  # a multiplier, for a longer search


def seeds(count, first=0):
    """Fewer on JAX, which compiles each operation of each graph."""
    is_slow = keras.backend.backend() == "jax"
    return pytest.mark.parametrize(
        "seed", range(first, first + MORE * (count // 4 if is_slow else count))
    )


def count(model):
    return analyse(model, model.input_shape).checked()


def batch_for(shape):
    sizes = [known(size) or 24 for size in shape]
    return np.random.default_rng(0).uniform(size=(2, *sizes)).astype("float32")


def every_output(network, x, way="connect"):
    def apply(name, layer, signals):
        return getattr(layer, way)(keras, network.built[layer.name], *signals, training=False)

    return {name: each.x for name, each in flow(keras, network.layers, x, apply).items()}


@seeds(16)
def test_a_graph_that_is_counted_runs_in_keras_with_those_shapes_and_parameters(seed):
    model, _ = random_graph(seed)
    analysis = count(model)
    network, x = Network(analysis.layers, analysis.input_shape), batch_for(analysis.input_shape)
    outputs = every_output(network, ops.convert_to_tensor(x))
    assert {row.name: (2, *row.output_shape) for row in analysis.rows} == {
        name: tuple(value.shape) for name, value in outputs.items() if name != "input"
    }
    assert analysis.params == network.keras.count_params()
    assert analysis.trainable_params == sum(prod(w.shape) for w in network.keras.trainable_weights)

    def cost(weights):
        with keras.StatelessScope(list(zip(network.keras.trainable_weights, weights, strict=True))):
            ends = network.forward(network.layers, x, training=True).values()
            return sum(ops.sum(end) for end in ends), None

    weights = [ops.convert_to_tensor(w.numpy()) for w in network.keras.trainable_weights]
    gradients, _ = backend.compiled(lambda w: backend.gradients(cost, w), False)(weights)
    assert [g.shape for g in gradients] == [w.shape for w in weights]


@seeds(6)
def test_a_graph_that_is_refused_fails_in_keras(seed):
    types = [name for name, kind in Layer.types.items() if kind.family not in ("block", "output")]
    _, refused = random_graph(seed, types, size=4, adjust=lambda x: x.but(repeat=1))
    # Most are of the wrong rank, and a few of those are enough.
    refused.sort(key=lambda model: ", but gets" in analyse(model, model.input_shape).problem)
    for model in refused[:5]:
        analysis = analyse(model, model.input_shape)
        if stricter_than_keras(analysis.problem) or analysis.misfit.layer.type == "Reuse":
            continue
        with pytest.raises(Exception, match=r"."):
            network = Network(analysis.layers, analysis.input_shape)
            outputs = every_output(network, batch_for(analysis.input_shape))
            assert all(0 not in value.shape for value in outputs.values())
            pytest.fail(f"Keras runs it: {analysis.problem}")


@seeds(5)
def test_unknown_lengths_stay_unknown_as_in_keras(seed):
    model, _ = random_graph(seed, shapes=[(None, 4), (None, None, 2), (None,)], size=6)
    analysis = count(model)
    network = Network(analysis.layers, analysis.input_shape)
    outputs = every_output(network, network.keras.input)
    for row in analysis.rows:
        assert (None, *map(known, row.output_shape)) == outputs[row.name].shape, row
    assert analysis.params == network.keras.count_params()


def products_in(jaxpr):
    """Multiplications in the matrix products and convolutions that JAX would really run."""
    total = 0
    for equation in jaxpr.eqns:
        name, outputs = (
            equation.primitive.name,
            prod(equation.outvars[0].aval.shape) if equation.outvars else 0,
        )
        if name == "dot_general":
            contracted = equation.params["dimension_numbers"][0][0]
            total += outputs * prod(equation.invars[0].aval.shape[axis] for axis in contracted)
        elif name == "conv_general_dilated":
            kernel = equation.invars[1].aval.shape
            total += (
                outputs * prod(kernel) // kernel[equation.params["dimension_numbers"].rhs_spec[0]]
            )
        for inner in equation.params.values():
            if hasattr(inner := getattr(inner, "jaxpr", inner), "eqns"):
                total += products_in(inner) * (equation.params["length"] if name == "scan" else 1)
    return total


@pytest.mark.skipif(keras.backend.backend() != "jax", reason="it reads JAX's own trace")
@seeds(40)
def test_macs_are_the_products_that_really_run(seed):
    import jax

    by_convention = ("Transpose", "LocalResponse", "UpSampling2D", "Resizing")
    types = [name for name in Layer.types if not any(word in name for word in by_convention)]
    analysis = count(random_graph(seed, types)[0])
    network = Network(analysis.layers, analysis.input_shape)
    trace = jax.make_jaxpr(lambda x: every_output(network, x))(batch_for(analysis.input_shape)[:1])
    assert products_in(trace.jaxpr) == analysis.macs


@pytest.mark.parametrize("axes", [1, 2, 3])
def test_a_transposed_convolutions_macs_are_the_sum_of_its_output_on_ones(axes):
    settings = {"padding": "valid", "kernel_initializer": "ones", "filters": 3}
    analysis = count(
        Model(
            input=(*(4, 3, 2)[:axes], 5), layers=[example_of(f"Conv{axes}DTranspose", **settings)]
        )
    )
    network = Network(analysis.layers, analysis.input_shape)
    assert float(ops.sum(network.keras(np.ones((1, *analysis.input_shape))))) == analysis.macs


LOCAL = [
    *(f"{kind}1D" for kind in ("Conv", "SeparableConv", "DepthwiseConv", "AveragePooling")),
    *(f"{kind}1D" for kind in ("ZeroPadding", "Cropping", "UpSampling")),
    *("Conv1DTranspose", "Dense", "BatchNormalization", "Add", "Concatenate", "ResidualBlock"),
]


def transparent(layer):
    """With positive weights and no dead units, so that every path shows in the gradient."""
    ones = dict.fromkeys(("kernel", "depthwise", "pointwise"), "ones")
    wanted = {f"{key}_initializer": value for key, value in ones.items()}
    wanted |= {"activation": "linear", "normalization": "none", "axis": -1}
    return layer.but(**{key: value for key, value in wanted.items() if hasattr(layer, key)})


@seeds(12)
def test_receptive_fields_are_where_the_gradient_reaches(seed):
    rank = 1 + seed % 2
    types = [name.replace("1D", f"{rank}D") for name in LOCAL]
    shape = (*(120, 90)[:rank], 2)
    analysis = count(random_graph(seed, types, [shape], size=5, adjust=transparent)[0])
    row = [row for row in analysis.rows if row.field and min(row.output_shape[:-1]) > 4][-1]
    network = Network(analysis.layers, shape)
    middle = np.array(row.output_shape[:-1]) // 2
    period = max(len(reach.spans) for reach in row.field)
    cells = [tuple(middle - period // 2 + step) for step in range(period)]

    def cost(xs):  # an example for each cell
        output = every_output(network, xs[0], "forward")[row.name]
        return sum(ops.sum(output[(index, *cell)]) for index, cell in enumerate(cells)), None

    (gradient,), _ = backend.gradients(cost, [ops.ones((period, *shape))])
    seen = [np.argwhere(np.abs(each).sum(-1)) for each in np.asarray(gradient)]
    assert tuple(np.max([np.ptp(each, axis=0) + 1 for each in seen], 0)) == row.receptive_field


def exported(analysis):
    script = {"__name__": "exported"}
    exec(keras_code(analysis), script)
    return script["build_model"]()


@seeds(8, first=100)
def test_exported_code_builds_the_same_model(seed):
    analysis = count(random_graph(seed)[0])
    ours, theirs = Network(analysis.layers, analysis.input_shape), exported(analysis)
    assert theirs.count_params() == analysis.params
    assert sum(prod(w.shape) for w in theirs.trainable_weights) == analysis.trainable_params
    for name, layer in ours.built.items():
        assert theirs.get_layer(name).get_config().keys() == layer.get_config().keys()
        theirs.get_layer(name).set_weights(layer.get_weights())
    x = batch_for(analysis.input_shape)
    for a, b in zip(*(keras.tree.flatten(model(x)) for model in (ours.keras, theirs)), strict=True):
        np.testing.assert_allclose(a, b, atol=1e-5)


@seeds(8, first=200)
def test_a_keras_model_imports_as_what_it_was_built_from(seed):
    not_stock = ("LocalResponseNormalization", "GlobalMaxPooling1D")
    types = [name for name in Layer.types if name not in not_stock]
    analysis = count(random_graph(seed, types, SHAPES)[0])
    network = Network(analysis.layers, analysis.input_shape)
    experiment, notes = parse_keras(network.keras.to_json().encode(), "again")
    again = calculate(experiment, None).checked()
    totals = [(each.params, each.trainable_params, each.macs) for each in (analysis, again)]
    assert (totals[0], notes) == (totals[1], ())
    assert again.rows[-1].output_shape == analysis.rows[-1].output_shape
