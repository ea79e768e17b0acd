"""Synthetic pictures of noise, whose class depends on one patch at a known place."""

import numpy as np

SIDE, PATCH = 32, 8


def write(path, count):
    """Returns each picture's patch: its top and its left. The classes are stripes' directions."""
    rng = np.random.default_rng(0)
    x, y = rng.integers(60, 196, (count, SIDE, SIDE, 3), np.uint8), np.arange(count) % 2
    corners = rng.integers(0, SIDE - PATCH + 1, (count, 2))
    stripes = np.tile(np.arange(PATCH) // 2 % 2 * 255, (PATCH, 1))
    for picture, label, (top, left) in zip(x, y, corners, strict=True):
        picture[top : top + PATCH, left : left + PATCH] = (stripes.T if label else stripes)[
            ..., None
        ]
    np.savez(path, x=x, y=y)
    return corners


def hit_rates(subject, corners, count):
    """How often each method's highest point lies on the patch, or within two pixels of it."""
    from lab.study import attribution

    examples, hits = subject.dataset.examples, {}
    layer = attribution.grad_cam_layers(subject)[-1].name
    for index in subject.dataset.mixed("validation")[:count]:
        given = subject, examples.x[index], int(examples.y[index])
        heats = {
            "Grad-CAM": attribution.grad_cam(*given, layer),
            "occlusion": attribution.occlusion(*given),
            "saliency": attribution.saliency(*given),
            "plain saliency": attribution.saliency(*given, True),
        }
        for method, heat in heats.items():
            offsets = np.unravel_index(heat.argmax(), heat.shape) - corners[index]
            hits.setdefault(method, []).append(((offsets >= -2) & (offsets < PATCH + 2)).all())
    return {method: float(np.mean(each)) for method, each in hits.items()}
