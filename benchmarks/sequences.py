"""Sequence tasks: the presets and longer runs, scored on their test splits"""

import os
import re

from benchmarks import spoken
from benchmarks.bench import DATA, header, network, row
from lab.experiment import with_values
from lab.presets import load_experiment

SCORES = {
    "language_model": ["bits"],
    "word_vectors": ["loss"],
    "seq2seq": ["exact_match", "error_rate"],
    "ctc": ["word_error_rate", "character_error_rate"],
}


def measure(bench):
    presets = ("char-model", "word2vec", "pronunciation", "digit-reader")
    cases = {f"preset {name}": load_experiment(name) for name in presets}
    cases["char-model, longer"] = network("char-model")
    cases["pronunciation, longer"] = network("pronunciation")
    if (recordings := DATA / "spoken-digits.zip").exists():
        strings = spoken.write(recordings, bench.folder / "strings")
        cases["spoken digits"] = with_values(
            network("spoken-digits"), {"data.source": str(strings)}
        )

    columns = ("metrics", "greedy", "ngram_baseline", "baseline")
    header("run", "seconds", "score", "network", "greedy", "Kneser-Ney", "trivial")
    for name, experiment in cases.items():
        if not re.search(os.environ.get("CASES", ""), name):
            continue
        run, seconds = bench.layerlab("train", bench.file(experiment))
        result = bench.layerlab("evaluate", run["id"])[0]
        for score in SCORES[experiment.task]:
            values = (f"{result[key][score]:.4f}" if key in result else "–" for key in columns)
            row(name, f"{seconds:.0f}", score, *values)
