"""Training: thousands of examples per second, validation included, after the first epoch"""

from statistics import geometric_mean, median

from benchmarks.bench import header, network, row, spread

GROUPS = {
    "the six": ["dense", "lenet", "batch-norm-cnn", "cnn-1d", "lstm", "gru"],
    "three others": ["wide-dense", "plain-cnn", "stacked-rnn"],
}


def measure(bench):
    header(
        "network", "LayerLab", "`fit`", "ratio", "ratio to tuned `fit`", "accuracy: ours, `fit`'s"
    )
    for group, names in GROUPS.items():
        ratios = [compare(bench, name) for name in names]
        means = (f"**{geometric_mean(column):.2f}×**" for column in zip(*ratios, strict=True))
        row(f"**geometric mean of {group}**", "", "", *means, "")


def compare(bench, name):
    experiment = network(name)
    file = bench.file(experiment)
    examples = bench.layerlab("data", file)[0]["examples"]["train"]
    fits = [{}, {"steps_per_execution": 32}]
    if not any(layer.slides for layer in experiment.model.layers):  # else XLA is far slower
        fits.append({"steps_per_execution": 32, "jit_compile": True})

    def speed(seconds):
        return examples / 1000 / median(seconds[1:])

    rounds = []
    for _ in range(bench.rounds):
        run, _ = bench.layerlab("train", file)
        (plain, *tuned), _ = bench.peer(experiment, fits=fits)
        ours, theirs = speed([e["seconds"] for e in run["history"]]), speed(plain["seconds"])
        best = max(theirs, *(speed(fit["seconds"]) for fit in tuned))
        accuracies = (run["best"]["val_accuracy"], plain["accuracy"])
        rounds.append((ours, theirs, ours / theirs, ours / best, *accuracies))
    ours, theirs, ratios, tuned_ratios, *accuracies = zip(*rounds, strict=True)
    row(
        name,
        f"{median(ours):.1f}",
        f"{median(theirs):.1f}",
        spread(ratios, "×"),
        spread(tuned_ratios, "×"),
        ", ".join(f"{median(each):.3f}" for each in accuracies),
    )
    return median(ratios), median(tuned_ratios)
