"""How a layer arranges the examples: on a plane, and by their nearest neighbours."""

import numpy as np

from lab.data.examples import Array
from lab.errors import Refusal
from lab.portable.batch import Progress, quietly
from lab.study.remembering import remembered
from lab.study.subject import Subject

MOST_EXAMPLES, _FEWEST = 1000, 4
_BEFORE_TSNE = 50  # dimensions


def sample(subject: Subject, part: str) -> Array:
    return subject.dataset.mixed(part)[:MOST_EXAMPLES]


@remembered
def vectors(subject: Subject, layer: str, part: str, *, progress: Progress = quietly) -> Array:
    if len(indices := sample(subject, part)) < _FEWEST:
        raise Refusal(f"the {part} split has under {_FEWEST} examples, too few to arrange.")
    found = subject.over_examples(indices, progress, "vectors", layer)
    if not np.isfinite(found).all() or not np.ptp(found, axis=0).any():
        raise Refusal(
            f"{layer} gives the same for every example, or overflows. Choose an earlier layer."
        )
    return found


@remembered
def by_pca(points: Array, dimensions: int = 2) -> tuple[Array, Array]:
    """The places, and the share of the variance along each axis."""
    from sklearn.decomposition import PCA

    pca = PCA(min(dimensions, *points.shape), random_state=0)
    places = pca.fit_transform(points)
    missing = (0, max(0, 2 - places.shape[1]))  # a single unit lies on a line
    return np.pad(places, ((0, 0), missing)), np.pad(pca.explained_variance_ratio_, missing)


@remembered
def by_tsne(points: Array) -> Array:
    from sklearn.manifold import TSNE

    tsne = TSNE(perplexity=min(30, (len(points) - 1) / 3), max_iter=500, random_state=0)
    return np.asarray(tsne.fit_transform(by_pca(points, _BEFORE_TSNE)[0]))


def neighbours(points: Array, vector: Array) -> tuple[Array, Array]:
    """The points' places from the nearest on, and their distances. In the layer, not the plane."""
    distances = np.linalg.norm(points - vector, axis=1)
    order = np.argsort(distances, kind="stable")
    return order, distances[order]
