"""Word vectors beside gensim's: the same words, settings and epochs, and gensim's own scoring"""

import gzip
import time

from gensim.models import KeyedVectors, Word2Vec

from benchmarks.bench import DATA, header, row
from lab.experiment import validate, with_values
from lab.plan import core_count
from lab.portable.words import tokens

CORPUS, ANALOGIES = DATA / "corpus.txt.gz", DATA / "analogies.txt"
SIZE, EPOCHS = 100, 5  # with both tools' own window 5, 5 negatives, subsampling 1e-3, min_count 5
RATES = {"skip_gram": 0.1, "cbow": 0.2, "glove": 0.1}


def experiment_for(method):
    data = {"source": str(CORPUS), "method": method, "vocabulary": 100_000}
    layers = [{"type": "Embedding", "name": "vectors", "output_dim": SIZE}, "Output"]
    optimizer = {"type": "Adagrad", "learning_rate": RATES[method]}
    return validate(
        {
            "task": "word_vectors",
            "data": data | {"split": {"validation": 0, "test": 0}},
            "model": {"layers": layers},
            "training": {"optimizer": optimizer, "epochs": EPOCHS, "batch_size": 32},
        }
    )


def accuracy(vectors):
    return f"{vectors.evaluate_word_analogies(str(ANALOGIES))[0]:.1%}"


def by_gensim(method):
    """Its time includes reading the text, as LayerLab's does."""
    started = time.perf_counter()
    with gzip.open(CORPUS, "rt", encoding="utf-8") as file:
        lines = [tokens(line, "bare_words") for line in file]
    options = {"sg": int(method == "skip_gram"), "epochs": EPOCHS, "workers": core_count()}
    model = Word2Vec(lines, vector_size=SIZE, **options)
    return f"{time.perf_counter() - started:.0f}", accuracy(model.wv)


def measure(bench):
    if not CORPUS.exists():
        return print("Skipped: set LAYERLAB_DATA.")
    header("method", "seconds", "analogies", "gensim's seconds", "gensim's analogies")
    for method in RATES:
        run, seconds = bench.layerlab("train", bench.file(experiment_for(method)))
        bench.layerlab("vectors", run["id"], "--out", file := bench.folder / "vectors.txt")
        ours = accuracy(KeyedVectors.load_word2vec_format(file))
        row(
            method,
            f"{seconds:.0f}",
            ours,
            *(("–", "–") if method == "glove" else by_gensim(method)),
        )

    print()
    header("words in the vocabulary", "seconds for the second epoch")
    for size in (2000, 8000, 100_000):
        values = {"data.vocabulary": size, "data.min_count": 1, "training.epochs": 2}
        file = bench.file(with_values(experiment_for("skip_gram"), values))
        run = bench.layerlab("train", file)[0]
        known = bench.layerlab("vectors", run["id"], "--out", bench.folder / "vectors.txt")[0]
        row(f"{known['words']:,}", f"{run['history'][1]['seconds']:.1f}")
