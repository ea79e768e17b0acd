"""Augmentation: thousands of examples per second from a folder of JPEGs, after the first epoch"""

from statistics import median

from PIL import Image

from benchmarks.bench import header, network, row, spread
from lab.data.synthetic import shapes
from lab.experiment import with_values
from lab.recipe import dataset_of

AUGMENTATION = {"mirror": True, "crop": 0.1, "rotation": 15, "zoom": 0.1, "contrast": 0.2}
CASES = [("lenet", 32), ("batch-norm-cnn", 32), ("plain-cnn", 32), ("plain-cnn", 64)]


def write_pictures(folder, side, copies):
    """Synthetic outlines."""
    x, y = shapes().values()
    for number in range(copies * len(x)):
        place = number % len(x)
        path = folder / ("val" if place >= 0.85 * len(x) else "train") / y[place]
        path.mkdir(parents=True, exist_ok=True)
        Image.fromarray(x[place]).resize((side, side)).save(path / f"{number}.jpg")
    return folder


def measure(bench):
    header(
        "network",
        "side",
        "LayerLab",
        "Keras",
        "ratio",
        "ratio to Keras with `.cache()`",
        "share of our speed without it",
        "accuracy: ours, Keras's",
    )
    for name, side in CASES:
        folder = write_pictures(bench.folder / f"pictures-{side}", side, 2)
        data = {"source": str(folder), "split": {"test": 0}}
        plain = with_values(network(name), {"data": data, "training.epochs": 4})
        experiment = with_values(plain, {"training.augmentation": AUGMENTATION})
        count = len(dataset_of(plain, bench.folder / "peer-cache").indices["train"])
        rounds = []
        for _ in range(bench.rounds):
            runs = [bench.layerlab("train", bench.file(each))[0] for each in (experiment, plain)]
            (peer, tuned), _ = bench.peer(experiment, pictures=str(folder))
            seconds = [[epoch["seconds"] for epoch in run["history"]] for run in runs]
            seconds += [peer["seconds"], tuned["seconds"]]
            ours, without, theirs, cached = (count / 1000 / median(each[1:]) for each in seconds)
            accuracies = runs[0]["best"]["val_accuracy"], peer["accuracy"]
            rounds.append((ours, theirs, ours / theirs, ours / cached, ours / without, *accuracies))
        ours, theirs, ratios, tuned_ratios, shares, *accuracies = zip(*rounds, strict=True)
        speeds = (f"{median(each):.1f}" for each in (ours, theirs))
        scores = ", ".join(f"{median(each):.3f}" for each in accuracies)
        row(
            name,
            side,
            *speeds,
            spread(ratios, "×"),
            spread(tuned_ratios, "×"),
            spread(shares),
            scores,
        )
