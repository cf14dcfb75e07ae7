"""A clustering laid flat, for a figure file or the terminal to draw."""

from dataclasses import dataclass

import numpy as np

from ...features.model import Model
from ...geometry.distances import squared_lengths
from ...geometry.groups import any_rows, members, thinned
from ...geometry.points import Points
from ...geometry.projection import principal_components
from ...geometry.rows import stored_width
from ...runtime.arrays import Floats, Indices
from ..text import printable

# Okabe and Ito's palette for colour-blind readers, with grey in place of black.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#777777", "#F0E442")
NOISE_COLOUR = "#BBBBBB"
_GREY = COLOURS.index("#777777")
_MOST_SPACED = 2000  # clusters whose colours are chosen; the time grows as their square
_FEWEST_DOTS_EACH = 30  # a rare cluster stays in sight
_SAMPLE_CELLS = 1 << 22  # 32 MB of floats; more would steady the axes, in more time


@dataclass(frozen=True)
class Scene:
    """Some of the `rows` rows as (x, y) `dots`, and a dot in the midst of each cluster."""

    dots: Floats  # (shown, 2)
    labels: Indices  # (shown,), with -1 for noise
    centers: Floats  # (k, 2)
    colours: list[str]
    axis_names: tuple[str, str]
    rows: int
    is_map: bool = False  # longitude and latitude
    logarithmic: tuple[int, ...] = ()  # the axes of skewed amounts
    steps: tuple[str, ...] = ()  # of a series, whose dots are the clusters' means at each step
    noise_rows: int = 0  # among the `rows`


def lay_curves(curves: Floats, steps: list[str]) -> Scene:
    """`curves` are (k, steps). A cluster's number goes where it is farthest from the others."""
    k, is_known = len(curves), np.isfinite(curves)
    filled = np.where(is_known, curves, 0)
    places = np.abs(filled - np.median(filled, axis=0)).argmax(axis=1)
    middles = np.c_[places + 1, filled[np.arange(k), places]]
    labels, columns = np.nonzero(is_known)
    names = tuple(printable(step, 20) for step in steps)
    axes = f"{names[0]} to {names[-1]}", "mean"
    dots = np.c_[columns + 1, curves[is_known]]
    return Scene(dots, labels, middles, _colours(middles), axes, 0, steps=names)


def lay_flat(points: Points, labels: Indices, model: Model, most: int) -> Scene:
    """Places as a map, two numbers as they are, one against the cluster, more as components."""
    k, space, stored = len(model.centers), model.space, stored_width(points.rows)
    sizes = np.bincount(labels + 1, minlength=k + 1)  # with noise first
    most = min(most, max(10_000, 4 * _SAMPLE_CELLS // stored))
    fewest = min(_FEWEST_DOTS_EACH, most / len(sizes))
    shown = thinned(labels + 1, np.maximum(sizes * most / len(points), fewest), sizes)
    names = [printable(name, 60) for name in model.columns[:2]]
    labels, is_map = labels[shown], False
    shows_columns = len(model.columns) <= 2 and not (model.has_words or points.sparse)
    if not shows_columns:
        sample = points.take(any_rows(len(points), max(100, _SAMPLE_CELLS // stored)))
        components = principal_components(sample, 2)
        dots = components.project(points.rows[shown]) / space.unit
        names = [f"component {i} ({s:.0%} of variance)" for i, s in enumerate(components.shares, 1)]
    elif is_map := space.metric == "haversine":
        axes = space.encoders[0].inputs[::-1]
        dots, names = space.restore(points.at(shown))[:, axes], [names[axis] for axis in axes]
        dots[:, 0] = _unbroken(dots[:, 0])
    else:
        dots = space.restore(points.at(shown))
    if dots.shape[1] == 1:
        dots = np.c_[dots, labels + np.random.default_rng(0).uniform(-0.3, 0.3, len(shown))]
        names.append("cluster")
    middles = np.tile(_middle(dots), (k, 1))
    for cluster, own in enumerate(members(labels + 1, k + 1)[1:]):
        if len(own):
            middles[cluster] = _middle(dots[own])
    logged = []
    if space.numbers and space.numbers.log_offset is not None and shows_columns:
        logged = [
            axis
            for axis in np.flatnonzero(space.numbers.log_offset).tolist()
            if dots[:, axis].min() > 0
        ]
    colours = _colours(middles, has_noise=bool(sizes[0]))
    return Scene(
        dots, labels, middles, colours, (names[0], names[1]), len(points), is_map, tuple(logged)
    )


def _unbroken(longitudes: Floats) -> Floats:
    """Cut where the places leave the widest gap, if that is much wider than at the date line."""
    ordered = np.sort(longitudes)
    gaps = np.diff(ordered, prepend=ordered[-1] - 360)
    if gaps.max() < max(2 * gaps[0], 90):
        return longitudes
    return np.where(longitudes < ordered[gaps.argmax()], longitudes + 360, longitudes)


def _middle(dots: Floats) -> Floats:
    """Where a cluster's number goes: on its dot nearest to its median, since a ring's is empty."""
    offsets = dots - np.median(dots, axis=0)
    offsets /= np.where(offsets.any(axis=0), np.abs(offsets).max(axis=0), 1)
    middle: Floats = dots[squared_lengths(offsets).argmin()]
    return middle


def _colours(centers: Floats, has_noise: bool = False) -> list[str]:
    """Each cluster takes the colour whose nearest earlier use is farthest away."""
    palette = [colour for at, colour in enumerate(COLOURS) if at != _GREY or not has_noise]
    if not 0 < len(centers) <= _MOST_SPACED:
        return [palette[cluster % len(palette)] for cluster in range(len(centers))]
    places = centers - centers.min(axis=0)
    places /= np.where(places.any(axis=0), places.max(axis=0), 1)
    clearances = np.full((len(palette), len(centers)), np.inf)
    chosen = []
    for cluster, place in enumerate(places):
        colour = clearances[:, cluster].argmax()
        clearances[colour] = np.minimum(clearances[colour], squared_lengths(places - place))
        chosen.append(palette[colour])
    return chosen
