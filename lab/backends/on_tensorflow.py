"""The TensorFlow adapter."""

from collections.abc import Callable
from math import prod
from typing import Any

import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla as xla_ops

from lab.settings import Tensor

VERSION: str = tf.__version__


def configure(threads: int) -> None:
    tf.get_logger().setLevel("ERROR")
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(min(threads, 2))
    for gpu in tf.config.list_physical_devices("GPU"):
        tf.config.experimental.set_memory_growth(gpu, True)


def gpu_count() -> int:
    return len(tf.config.list_physical_devices("GPU"))


def compiled(function: Callable[..., Any], xla: bool) -> Callable[..., Any]:
    return tf.function(function, jit_compile=xla, autograph=False)  # type: ignore[no-any-return]


def gradients(
    function: Callable[[list[Tensor]], tuple[Tensor, Any]], weights: list[Tensor]
) -> tuple[list[Tensor], Any]:
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(weights)
        cost, extra = function(weights)
    found = tape.gradient(cost, weights, unconnected_gradients="zero")
    return [tf.convert_to_tensor(each) for each in found], extra  # a look-up's comes in slices


def rows(table: Tensor, ids: Tensor) -> Tensor:
    return xla_ops.optimization_barrier(tf.gather(table, ids))[0]


def with_rows(table: Tensor, ids: Tensor, rows: Tensor) -> Tensor:
    return tf.tensor_scatter_nd_update(table, ids[:, None], rows)


def squared_norms(tensors: list[Tensor]) -> Tensor:
    return 2 * tf.stack([tf.nn.l2_loss(x) for x in tensors])


def batch_norm(
    x: Tensor, gamma: Tensor, beta: Tensor, epsilon: float
) -> tuple[Tensor, Tensor, Tensor]:
    """One fused kernel each way, where Keras's own layer makes a dozen passes over `x`."""
    pictures = x if len(x.shape) == 4 else tf.reshape(x, (x.shape[0], -1, 1, x.shape[-1]))
    y, mean, variance = tf.compat.v1.nn.fused_batch_norm(pictures, gamma, beta, epsilon=epsilon)
    count = prod(x.shape[:-1])
    # The kernel reports the sample variance; Keras tracks the population's.
    return tf.reshape(y, x.shape), mean, variance * ((count - 1) / count)
