"""python -m benchmarks [PART ...] [--rounds N]"""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.bench import Bench

PARTS = ["training", "sweep", "quality", "pages", "calculator", "memory", "presets"]
PARTS += ["watching", "finder", "diagnosis", "race", "endurance", "viewer", "narrowing"]
PARTS += ["examples", "backbones", "augmentation", "loading", "inspecting", "pointing"]
PARTS += ["sequences", "word_vectors"]

parser = argparse.ArgumentParser(description="Nothing else may run on the machine meanwhile.")
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {PARTS}; default all")
parser.add_argument("--rounds", type=int, default=3)
arguments = parser.parse_args()
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"unknown parts: {unknown}")

for part in arguments.parts or PARTS:
    module = import_module(f"benchmarks.{part}")
    print(f"\n## {module.__doc__}\n", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.rounds)
        try:
            module.measure(bench)
        finally:
            bench.layerlab("shutdown")
