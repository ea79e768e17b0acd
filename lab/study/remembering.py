"""Slow results, kept for all visitors within a budget of memory."""

import hashlib
import pickle
import threading
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np
from cachetools import LRUCache, cached

P = ParamSpec("P")
T = TypeVar("T")
_BYTES = 96 * 2**20

_results = LRUCache[Any, Any](_BYTES, getsizeof=lambda value: 1000 + len(pickle.dumps(value)))
_lock = threading.Lock()


def _identity(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return argument.shape, argument.dtype, hashlib.sha256(argument.tobytes()).digest()
    return argument


def remembered(function: Callable[P, T]) -> Callable[P, T]:
    """By its positional arguments, an array by all of its bytes. Only `progress` goes by name."""

    def key(*arguments: Any, progress: Any = None) -> Any:
        return function, *map(_identity, arguments)

    remembering: Any = cached(_results, key, _lock)(function)
    return remembering  # type: ignore[no-any-return]
