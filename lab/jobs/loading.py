"""Importing this loads Keras and the engine, in little more than half the usual time."""

import gc
import os
import sys
from importlib import import_module

# Keras and TensorFlow import these if they are installed, for features that are not used here.
_UNUSED = ("jax", "scipy", "sklearn") if os.environ.get("KERAS_BACKEND") == "tensorflow" else ()

hidden = [name for name in _UNUSED if name not in sys.modules]
sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
gc.disable()
import_module("lab.engine.training")
gc.freeze()  # else each full collection walks all of Keras and its backend
gc.enable()
for name in hidden:
    del sys.modules[name]
