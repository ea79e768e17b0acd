"""The JAX adapter."""

import os
from collections.abc import Callable
from typing import Any

import jax

from lab.settings import Tensor

VERSION: str = jax.__version__


def configure(threads: int) -> None:
    os.environ["PJRT_NPROC"] = str(threads)
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def gpu_count() -> int:
    return sum(device.platform == "gpu" for device in jax.devices())


def compiled(function: Callable[..., Any], xla: bool) -> Callable[..., Any]:
    return jax.jit(function)  # type: ignore[no-any-return]


def gradients(
    function: Callable[[list[Tensor]], tuple[Tensor, Any]], weights: list[Tensor]
) -> tuple[list[Tensor], Any]:
    return jax.grad(function, has_aux=True)(weights)  # type: ignore[no-any-return]


def rows(table: Tensor, ids: Tensor) -> Tensor:
    return jax.lax.optimization_barrier(table[ids])


def with_rows(table: Tensor, ids: Tensor, rows: Tensor) -> Tensor:
    return table.at[ids].set(rows)


def squared_norms(tensors: list[Tensor]) -> Tensor:
    return jax.numpy.stack([jax.numpy.vdot(x, x) for x in tensors])


def batch_norm(
    x: Tensor, gamma: Tensor, beta: Tensor, epsilon: float
) -> tuple[Tensor, Tensor, Tensor]:
    axes = tuple(range(x.ndim - 1))
    mean, variance = x.mean(axes), x.var(axes)
    return (x - mean) * (gamma * jax.lax.rsqrt(variance + epsilon)) + beta, mean, variance
