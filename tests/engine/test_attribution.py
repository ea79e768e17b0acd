"""What drove an answer, and what a channel looks for."""

import keras
import numpy as np
import pytest

from benchmarks import patches
from lab.study import Subject, attribution, channels

CONV = {"type": "Conv2D", "filters": 8, "kernel_size": 3, "activation": "relu"}
RATE = {"optimizer": {"type": "Adam", "learning_rate": 0.01}, "objective": "val_loss"}


def changed(run, change):
    """The run, after `change` has edited its kept weights."""
    epoch, weights = run.best_weights()
    change(weights)
    np.savez(run.weights_file(epoch), **weights)
    return Subject.of(run)


def test_each_method_points_at_the_patch_also_through_a_nested_backbone(trained, tmp_path):
    corners = patches.write(source := tmp_path / "patches.npz", 300)
    block = {"type": "ResidualBlock", "filters": 8, "strides": 2}
    layers = [CONV, block, "GlobalMaxPooling2D", "Output"]
    first = trained(layers, data={"source": str(source), "image_size": [24, 24]}, epochs=6, **RATE)
    head = [{"type": "Pretrained", "name": "base", "network": first.id}, "Output"]
    subject = Subject.of(trained(head, data={"source": str(source)}, epochs=6, **RATE))
    assert attribution.grad_cam_layers(subject)[-1].name.startswith("base.")
    assert subject.row("base.resize").output_shape == (24, 24, 3)
    rates = patches.hit_rates(subject, corners, 20)
    assert rates.pop("plain saliency") >= 0.6 and min(rates.values()) >= 0.9, (
        rates
    )  # by chance: 0.14


def test_grad_cam_is_the_heads_weighted_maps_even_when_the_softmax_is_saturated(trained):
    conv = CONV | {"name": "conv", "padding": "same"}
    run = trained([conv, "GlobalAveragePooling2D", {"type": "Output", "name": "head"}], epochs=1)
    subject = changed(run, lambda weights: weights.update({"head.0": weights["head.0"] * 1e5}))
    x, kernel = subject.dataset.examples.x[0], run.weights()["head.0"]
    assert max(subject.answer(x).values()) == 1
    output = int(subject.journey(x).logits.argmax())
    against = kernel[:, output] - np.delete(kernel, output, axis=1).mean(axis=1)
    expected = (subject.view("conv", x).activations @ against / 64).clip(0)
    assert np.ptp(expected) > 0
    np.testing.assert_allclose(
        attribution.grad_cam(subject, x, output, "conv"), expected, 1e-3, 0.1
    )


def test_in_a_linear_model_the_methods_give_its_own_terms(trained, tmp_path):
    x = np.random.default_rng(0).normal(5, [1, 10, 100], (60, 3))
    np.savez(source := tmp_path / "rows.npz", x=x, y=x @ [30, -2, 0])
    run = trained(["Output"], data={"source": str(source)}, task="regress", epochs=1)
    subject, model = Subject.of(run), keras.saving.load_model(run.model_file)
    answers = np.asarray(model(np.vstack([np.eye(3), np.zeros(3)])))[:, 0]
    slopes, card, row = answers[:3] - answers[3], run.card, subject.dataset.examples.x[0]
    sizes = abs(slopes) * np.sqrt(card.variance)
    np.testing.assert_allclose(attribution.saliency(subject, row, 0, True), sizes, 1e-3)
    for method in (attribution.saliency, attribution.occlusion):
        np.testing.assert_allclose(method(subject, row, 0), slopes * (row - card.mean), 1e-3)


def test_the_word_that_decides_is_the_one_highlighted(trained, tmp_path):
    rng, lines = np.random.default_rng(0), ["text,label"]
    for number in range(240):
        words = list(rng.choice(["the", "film", "was", "a", "long", "one"], rng.integers(3, 8)))
        words.insert(rng.integers(len(words)), word := ("awful", "superb")[number % 2])
        lines.append(f"{' '.join(words)},{word}")
    (source := tmp_path / "reviews.csv").write_text("\n".join(lines))
    layers = [{"type": "Embedding", "output_dim": 8}, {"type": "GRU", "name": "gru", "units": 8}]
    data = {"source": str(source), "target": "label", "text": "text"}
    subject = Subject.of(trained([*layers, "Output"], data=data, epochs=6, **RATE))
    examples, vocabulary = subject.dataset.examples, subject.card.encoding["vocabulary"]
    for index in subject.dataset.indices["validation"][:20]:
        ids, label = examples.x[index], int(examples.y[index])
        for method in (attribution.saliency, attribution.occlusion):
            heat = method(subject, ids, label)
            assert vocabulary[ids[heat.argmax()] - 2] == examples.classes[label]
            assert len(heat) == np.count_nonzero(ids)
    assert len(subject.view("gru", ids).directions["forward"].flow) == len(heat)


def test_patches_ascent_and_dead_channels(trained):
    run = trained([CONV | {"name": "conv"}, "Flatten", "Output"], epochs=1)

    def kill(weights):
        weights["conv.1"][5] = -1e3

    subject, model = changed(run, kill), keras.saving.load_model(run.model_file)
    dead = channels.dead(subject).channels
    assert dead["conv"].tolist() == [5] and "output_1" not in dead

    indices = subject.dataset.indices["validation"]
    found = {x: channels.top_patches(subject, "conv", "validation", x) for x in (2, 5)}
    x = subject.dataset.examples.x
    maps = np.asarray(keras.Model(model.input, model.get_layer("conv").output)(x[indices] * 1.0))
    best = np.argsort(-maps[..., 2].max(axis=(1, 2)))[:9]
    assert [patch.number for patch in found[2]] == indices[best].tolist() and not found[5]
    top, left = np.unravel_index(maps[best[0], ..., 2].argmax(), (6, 6))
    expected = x[indices[best[0]], top : top + 3, left : left + 3]
    np.testing.assert_array_equal(found[2][0].seen, expected)

    # What a linear filter likes best is its own pattern, even if its ReLU is off.
    for channel, made in zip((2, 5), channels.ascent(subject, "conv", (2, 5)), strict=True):
        kernel = run.weights()["conv.0"][..., channel]
        assert np.corrcoef(made.ravel(), kernel.ravel())[0, 1] == pytest.approx(1, abs=0.02)


def test_masked_steps_get_no_credit(trained, tmp_path):
    x = np.random.default_rng(0).normal(3, 1, (40, 9, 2))
    x[:, :2] = x[:, 7:] = 0
    np.savez(source := tmp_path / "padded.npz", x=x, y=np.arange(40) % 2)
    layers = ["Masking", "GlobalAveragePooling1D", "Output"]
    subject = Subject.of(trained(layers, data={"source": str(source)}, epochs=1))
    for method in (attribution.saliency, attribution.occlusion):
        heat = method(subject, subject.dataset.examples.x[0], 1)
        assert (abs(heat) > 1e-6).tolist() == [False] * 2 + [True] * 5
