"""Pretrained layers: their weights, freezing, fine-tuning, and kept features."""

from pathlib import Path

import keras
import numpy as np
import pandas as pd
import pytest
from huggingface_hub import try_to_load_from_cache

from benchmarks.backbones import feature_maps, photos
from lab.engine import features
from lab.engine.loop import Trainer
from lab.engine.training import train_run
from lab.errors import Refusal
from lab.layers.backbones import BACKBONES
from lab.store import RunRecorder

LENDER = [
    {"type": "ConvBlock", "name": "low", "filters": 3},
    {"type": "ConvBlock", "name": "high", "filters": 4, "strides": 2},
    "Flatten",
    "Output",
]


@pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="one backend is enough")
@pytest.mark.parametrize("network", BACKBONES)
def test_a_backbone_gives_timms_feature_maps(network):
    """benchmarks/timm_features.py made the stored ones."""
    *_, repository, revision = BACKBONES[network]
    if network == "vgg16" and not try_to_load_from_cache(
        repository, "model.safetensors", revision=revision
    ):
        pytest.skip("its 550 MB are not downloaded for a test")
    try:
        ours = feature_maps(network, photos(64, 72)[:1])
    except Refusal as offline:
        pytest.skip(str(offline))
    theirs = np.load(Path(__file__).parents[1] / "stored/timm-features.npz")[network]
    np.testing.assert_allclose(ours, theirs, atol=1e-4 * np.abs(theirs).max())


@pytest.fixture
def lender(trained):
    return trained(LENDER, watch_layers=False)


def borrowing(run, **settings):
    return [{"type": "Pretrained", "name": "old", "network": run.id, **settings}, "Output"]


def unchanged(run, lender):
    """The lender's layers whose weights the run's last checkpoint still has."""
    with np.load(run.checkpoint_file) as now:
        same = {
            key: np.array_equal(now["old." + key.replace(".", "_", 1)], value)
            for key, value in lender.weights().items()
            if "output" not in key
        }
    return {key.rpartition(".")[0] for key in same} - {
        k.rpartition(".")[0] for k, x in same.items() if not x
    }


def test_fine_tuning_waits_keeps_batch_norms_statistics_and_resumes_exactly(
    lender, trained, queued
):
    layers, norms = borrowing(lender, freeze=1, fine_tune_after=2), {"low.norm", "high.norm"}
    whole = trained(layers, epochs=4, early_stopping=False)
    assert unchanged(whole, lender) == {"low.conv", *norms}
    assert ["old.high_conv" in x["layers"] for x in whole.probes()[:: len(whole.probes()) - 1]] == [
        False,
        True,
    ]

    run, plan = queued(layers, epochs=4, early_stopping=False)
    train_run(run, plan, lambda epoch, _: epoch == 2)
    assert unchanged(run, lender) == {"low.conv", "high.conv", *norms}
    lender.delete()
    with RunRecorder(run) as recorder:
        recorder.requeue()
    train_run(run, plan)
    assert [x["val_loss"] for x in run.history()] == [x["val_loss"] for x in whole.history()]


def test_frozen_features_are_computed_once_and_change_no_result(lender, recipe_of, monkeypatch):
    recipe, plan = recipe_of(borrowing(lender))

    def scores():
        steps = []
        trainer = Trainer(recipe, plan, None, lambda done, _: steps.append(done))
        list(trainer.train_epoch(1))
        return trainer.scores(), len(steps)

    (first, work), (_, again) = scores(), scores()
    monkeypatch.setattr(features, "_SHARE_OF_MEMORY", 0)
    assert (work, again) == (1, 0) and first == pytest.approx(scores()[0], 1e-4)


def test_a_borrowed_embedding_keeps_its_words_and_large_ids_survive_mixed_precision(
    trained, tmp_path
):
    words = [f"w{number}" for number in range(600)]
    tables = {"many": [f"{word} {word}" for word in words] * 2, "few": words[:540:-1] * 2}
    for name, texts in tables.items():
        labels = [int(word[-1]) % 2 for word in texts]
        pd.DataFrame(
            {"t": texts, "y": labels, "split": np.repeat(["train", "val"], len(texts) // 2)}
        ).to_csv(tmp_path / f"{name}.csv", index=False)
    data = {
        name: {"source": str(tmp_path / f"{name}.csv"), "text": "t", "split": {"test": 0}}
        for name in tables
    }
    quick = {
        "optimizer": {"type": "Adam", "learning_rate": 0.05},
        "epochs": 3,
        "watch_layers": False,
    }
    layers = [{"type": "Embedding", "output_dim": 4}, "GlobalAveragePooling1D", "Output"]
    first = trained(layers, data=data["many"], precision="mixed_bfloat16", **quick)
    second = trained(borrowing(first), data=data["few"], **quick)
    assert second.card.encoding["vocabulary"] == first.card.encoding["vocabulary"]
    assert first.summary().score == second.summary().score == 1


def test_an_earlier_run_may_not_leak_a_target_or_held_out_examples(trained, recipe_of):
    data, hidden = {"source": "penguins", "target": "species"}, {"type": "Dense", "units": 2}
    layers = borrowing(trained([hidden, "Output"], data=data, epochs=1, watch_layers=False))
    with pytest.raises(Refusal, match="but island is not an input here"):
        recipe_of(layers, data=data | {"target": "island"})
    with pytest.raises(Refusal, match="under another split"):
        recipe_of(layers, data=data | {"split": {"seed": 1}})


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ([{"type": "Pretrained", "network": "resnet81"}], 'Did you mean "resnet18"'),
        (["Dropout", {"type": "Pretrained", "network": "vgg16"}], "Feed it from the input"),
        ([{"type": "Pretrained", "network": "vgg16", "fine_tune_after": 1}], "Lower freeze"),
    ],
)
def test_a_backbone_that_could_not_work_is_refused(recipe_of, layers, message):
    layers = [{"type": x, "rate": 0.1} if x == "Dropout" else x for x in layers]
    with pytest.raises(Refusal, match=message):
        recipe_of([*layers, "Flatten", "Output"])
