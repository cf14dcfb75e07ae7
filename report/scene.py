"""A clustering laid flat, for a figure file or the terminal to draw."""

from dataclasses import dataclass

import numpy as np

from ..features.model import Model
from ..geometry.distances import squared_lengths
from ..geometry.groups import any_rows, thinned
from ..geometry.points import Points
from ..geometry.projection import principal_components
from ..runtime.arrays import Floats, Indices, Matrix
from .text import printable

# Okabe and Ito's palette for colour-blind readers, with grey in place of black.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#777777", "#F0E442")
_MOST_DOTS = 100_000
_FEWEST_DOTS_EACH = 30  # a rare cluster stays in sight
_SAMPLE_CELLS = 1 << 22


@dataclass(frozen=True)
class Scene:
    """Up to about 100,000 of the `rows` rows as (x, y) `dots`, and each cluster's center."""

    dots: Floats
    labels: Indices
    centers: Floats
    colours: list[str]
    axis_names: tuple[str, str]
    rows: int


def lay_flat(points: Points, labels: Indices, model: Model) -> Scene:
    """Two columns as they are, one against the cluster number, more by principal components."""
    centers, space = model.centers, model.space
    sizes = np.bincount(labels, minlength=len(centers))
    most = min(_MOST_DOTS, max(10_000, 4 * _SAMPLE_CELLS // points.width))
    shown = thinned(labels, np.maximum(sizes * most / len(points), _FEWEST_DOTS_EACH), sizes)
    rows: Matrix = np.concatenate([centers.astype(points.rows.dtype), points.rows[shown]])
    names = [printable(name, 60) for name in model.columns[:2]]
    if points.width > 2:
        sample = points.take(any_rows(len(points), max(100, _SAMPLE_CELLS // points.width)))
        components = principal_components(sample, 2)
        flat = components.project(rows) / space.unit
        names = [f"component {i} ({s:.0%} of variance)" for i, s in enumerate(components.shares, 1)]
    else:
        flat = space.restore(rows.astype(np.float64))
    if flat.shape[1] == 1:
        jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(shown))
        flat = np.c_[flat, np.r_[np.arange(len(centers)), labels[shown] + jitter]]
        names.append("cluster")
    middles, dots = np.split(flat, [len(centers)])
    return Scene(dots, labels[shown], middles, _colours(middles), (names[0], names[1]), len(points))


def _colours(centers: Floats) -> list[str]:
    """Each cluster takes the colour whose nearest earlier use is farthest away."""
    places = centers - centers.min(axis=0)
    places /= np.where(places.any(axis=0), places.max(axis=0), 1)
    clearances = np.full((len(COLOURS), len(centers)), np.inf)
    chosen = []
    for cluster, place in enumerate(places):
        colour = clearances[:, cluster].argmax()
        clearances[colour] = np.minimum(clearances[colour], squared_lengths(places - place))
        chosen.append(COLOURS[colour])
    return chosen
