"""What a notebook would do. It uses nothing of LayerLab."""

import json
import os
import sys
import time

import keras
import numpy as np

job = json.loads(sys.argv[1])
data = dict(np.load(f"{job['folder']}/peer.npz"))
FIT = {
    "x": data["x_train"],
    "y": data["y_train"],
    "validation_data": (data["x_validation"], data["y_validation"]),
    "epochs": job["epochs"],
    "batch_size": job["batch_size"],
    "verbose": 0,
}


def build(values, first=(), **options):
    model = keras.Sequential([keras.Input(data["x_train"].shape[1:]), *first])
    for given in job["layers"][:-1]:
        layer = {k: values.get(f"model.layers.{given['name']}.{k}", v) for k, v in given.items()}
        if "Pooling" in layer["type"] and "Global" not in layer["type"]:
            layer.setdefault("pool_size", 2)  # Keras's average pooling has no default
        kind, both_ways = (
            getattr(keras.layers, layer.pop("type")),
            layer.pop("bidirectional", False),
        )
        model.add(keras.layers.Bidirectional(kind(**layer)) if both_ways else kind(**layer))
    model.add(keras.layers.Dense(int(data["y_train"].max()) + 1, "softmax", name="head"))
    optimizer = keras.optimizers.Adam(values.get("training.optimizer.learning_rate", 1e-3))
    model.compile(optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"], **options)
    return model


def fit(options, given=FIT):
    ends = [time.perf_counter()]
    clock = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: ends.append(time.perf_counter()))
    history = build({}, **options).fit(**given, callbacks=[clock]).history
    return {"seconds": np.diff(ends).tolist(), "accuracy": max(history["val_accuracy"])}


def fit_from_folder(folder, cached):
    layers, edge = keras.layers, {"fill_mode": "nearest"}
    sizes = {"image_size": data["x_train"].shape[1:3], "batch_size": job["batch_size"]}
    parts = (
        keras.utils.image_dataset_from_directory(f"{folder}/{x}", **sizes) for x in ("train", "val")
    )
    train, validation = (part.cache().prefetch(-1) if cached else part for part in parts)
    first = [
        layers.RandomFlip("horizontal"),
        layers.RandomTranslation(0.1, 0.1, **edge),
        layers.RandomRotation(15 / 360, **edge),
        layers.RandomZoom(0.1, **edge),
        layers.RandomContrast(0.2),
        layers.Normalization(mean=job["mean"], variance=job["variance"]),
    ]
    given = {"x": train, "validation_data": validation, "epochs": job["epochs"], "verbose": 0}
    return fit({"first": first}, given)


def search(trials):
    import keras_tuner

    numbers = {}

    def build_trial(hp):
        # Each random draw stands for the next of the given trials. The tuner first builds once,
        # with the default of 0, only to learn the space.
        draw = hp.Int("draw", 0, 10**9)
        return build(trials[numbers.setdefault(draw, len(numbers)) if draw else 0])

    tuner = keras_tuner.RandomSearch(
        build_trial, "val_accuracy", len(trials), seed=1, directory=job["folder"], overwrite=True
    )
    tuner.search(**FIT)
    assert len(numbers) == len(trials)
    return {"accuracy": tuner.oracle.get_best_trials()[0].score}


def tune(tuner, space, trials, seed):
    """The tuner draws its own samples. Gives its best score, and when it first saw it."""
    import keras_tuner

    def draw(hp, path, dimension):
        if "values" in dimension:
            return hp.Choice(path, dimension["values"])
        scale = dimension.get("scale", "linear")
        return hp.Float(path, dimension["low"], dimension["high"], sampling=scale)

    def build_trial(hp):
        return build({path: draw(hp, path, dimension) for path, dimension in space.items()})

    class Clock(keras.callbacks.Callback):
        def on_epoch_end(self, epoch, logs):
            seen.append((logs["val_accuracy"], -time.time()))

    seen, fit = [], dict(FIT)
    options = {"seed": seed + 1, "directory": job["folder"], "overwrite": True}
    size = {"max_trials": trials} if tuner == "RandomSearch" else {"max_epochs": fit.pop("epochs")}
    search = getattr(keras_tuner, tuner)(build_trial, "val_accuracy", **size, **options)
    search.search(**fit, callbacks=[Clock()])
    return {"accuracy": max(seen)[0], "found": -max(seen)[1]}


def first_batch():
    def leave(batch, logs):
        print("{}", flush=True)
        os._exit(0)

    build({}).fit(**FIT, callbacks=[keras.callbacks.LambdaCallback(on_train_batch_end=leave)])


if "trials" in job:
    print(json.dumps(search(job["trials"])))
elif "tune" in job:
    print(json.dumps(tune(**job["tune"])))
elif "pictures" in job:
    print(json.dumps([fit_from_folder(job["pictures"], cached) for cached in (False, True)]))
elif "fits" in job:
    print(json.dumps([fit(options) for options in job["fits"]]))
else:
    first_batch()
