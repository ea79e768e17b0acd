"""The little that differs between TensorFlow and JAX. Importing this loads Keras."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, Protocol, cast

import keras

from lab.settings import Tensor


class Backend(Protocol):
    VERSION: str

    def configure(self, threads: int) -> None:
        """Set the process up. Works only before its first computation."""

    def gpu_count(self) -> int: ...

    def compiled(self, function: Callable[..., Any], xla: bool) -> Callable[..., Any]: ...

    def gradients(
        self, function: Callable[[list[Tensor]], tuple[Tensor, Any]], weights: list[Tensor]
    ) -> tuple[list[Tensor], Any]:
        """The gradients of the function's first result, and its second result."""

    def rows(self, table: Tensor, ids: Tensor) -> Tensor:
        """Read before `with_rows` writes, so that the table need not be copied."""

    def with_rows(self, table: Tensor, ids: Tensor, rows: Tensor) -> Tensor:
        """The table with these rows replaced. In a loop under XLA, it is not copied."""

    def squared_norms(self, tensors: list[Tensor]) -> Tensor: ...

    def batch_norm(
        self, x: Tensor, gamma: Tensor, beta: Tensor, epsilon: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        """`x` normalised by the batch's own mean and variance, and those two."""


backend = cast(Backend, import_module(f"lab.backends.on_{keras.backend.backend()}"))
