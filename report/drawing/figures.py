"""Figure files. Matplotlib is slow to load, so import this only to draw."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from ...geometry.groups import members
from ...runtime.arrays import Floats
from ..fit import GraphFit
from ..wording import count
from .formats import FORMATS, figure_format
from .scene import COLOURS, NOISE_COLOUR, Scene

_STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "savefig.dpi": 150,
    "svg.hashsalt": "kseed",  # the same bytes on every run
    "text.parse_math": False,  # a column may be named $x$
}
_AXIS_CHARACTERS = 72  # fit side by side below a figure
_MOST_NUMBERED = 150  # clusters; the numbers of more would hide the dots
_MOST_AMONG_NOISE = 20


def draw_clusters(file: BinaryIO, path: str, scene: Scene, graph: GraphFit | None = None) -> None:
    _save(clusters_figure(scene, graph), file, path)


def clusters_figure(
    scene: Scene, graph: GraphFit | None = None, size: tuple[float, float] = (8, 6)
) -> Figure:
    """The scatter of a clustering, and beside it the eigenvalues if there are any."""
    with _styled():
        figure = _Figure(size if graph is None else (11, 5.5), layout="constrained")
        if graph is None:
            left = figure.subplots()
        else:
            left, right = figure.subplots(1, 2, width_ratios=[2, 1])
            _spectrum(right, graph.eigenpairs.values)
        (_curves if scene.steps else _scatter)(left, scene)
        _mark_centers(left, scene)
    return figure


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows it, although pyplot knows nothing of it."""
        return png_of(self)


def png_of(figure: Figure) -> bytes:
    _save(figure, file := io.BytesIO(), "figure.png")
    return file.getvalue()


def draw_curves(
    file: BinaryIO,
    path: str,
    ks: Sequence[int],
    curves: Mapping[str, Sequence[float]],
    recommended: int | None,
) -> None:
    """Six curves over `ks` by title, each in a plot of its own."""
    with _styled():
        figure = Figure((12, 6.5), layout="constrained")
        verdict = f"Recommended k: {recommended}" if recommended else "No k beats a single cloud"
        figure.suptitle(verdict, fontweight="bold")
        for axes, (title, values) in zip(figure.subplots(2, 3).flat, curves.items(), strict=True):
            axes.plot(ks, values, color=COLOURS[0], marker="o", markersize=4)
            if recommended:
                axes.axvline(recommended, color="0.5", linestyle=":")
            axes.set(title=title, xlabel="k")
            _whole_ticks(axes)
    _save(figure, file, path)


@contextmanager
def _styled() -> Iterator[None]:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of glyphs that the font lacks, and of cramped layouts
        yield


def _save(figure: Figure, file: BinaryIO, path: str) -> None:
    with _styled():
        figure.savefig(file, format=figure_format(path), metadata=FORMATS[figure_format(path)])


def _curves(axes: Axes, scene: Scene) -> None:
    k, steps = len(scene.centers), scene.steps
    for own, colour in zip(members(scene.labels, k), scene.colours, strict=True):
        axes.plot(*scene.dots[own].T, color=colour, linewidth=2 if k <= 20 else 0.7)
    every = -(-len(steps) * (max(map(len, steps)) + 2) // _AXIS_CHARACTERS)
    axes.set_xticks(range(1, len(steps) + 1, every), steps[::every])
    axes.set(title=f"{count(k, 'cluster')} in {scene.rows:,} rows", ylabel=scene.axis_names[1])


def _scatter(axes: Axes, scene: Scene) -> None:
    k, dots = len(scene.centers), len(scene.dots)
    order = np.random.default_rng(0).permutation(dots)  # no cluster paints over another
    order = order[np.argsort(scene.labels[order] >= 0, kind="stable")]  # and noise over none
    size = np.clip(1000 / dots**0.58, 1.2, 32)
    clustered = int(np.count_nonzero(scene.labels >= 0))
    larger = size * min(4, (dots / max(1, clustered)) ** 0.58)  # a few rows show among much noise
    axes.scatter(
        scene.dots[order, 0],
        scene.dots[order, 1],
        c=to_rgba_array([*scene.colours, NOISE_COLOUR])[scene.labels[order]],
        s=np.where(scene.labels[order] < 0, size, larger) if clustered < dots else size,
        alpha=0.9 if dots < 2000 else 0.6,
        linewidths=0,
        rasterized=dots > 5000,
    )
    sampled = f" ({dots:,} shown)" if dots < scene.rows else ""
    noise = f", with noise in grey ({scene.noise_rows:,})" if scene.noise_rows else ""
    axes.set_title(f"{count(k, 'cluster')} in {scene.rows:,} rows{sampled}{noise}")
    axes.set(xlabel=scene.axis_names[0], ylabel=scene.axis_names[1])
    for axis in scene.logarithmic:
        axes.set(**{f"{'xy'[axis]}scale": "log"})
        own, decades = (axes.xaxis, axes.yaxis)[axis], np.ptp(np.log10(scene.dots[:, axis]))
        own.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 3 else (1,)))
        own.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
        own.set_minor_formatter(NullFormatter())  # the default writes formulas, which are off
    if scene.is_map:
        squeeze = np.cos(np.radians(np.median(scene.dots[:, 1])))
        axes.set_aspect(1 / max(squeeze, 0.15), adjustable="datalim")
        axes.xaxis.set_major_formatter(lambda x, _: f"{x - 360 if x > 180 else x:g}°")
        axes.yaxis.set_major_formatter(lambda y, _: f"{y:g}°" if abs(y) <= 90 else "")


def _mark_centers(axes: Axes, scene: Scene) -> None:
    k = len(scene.centers)
    if scene.noise_rows:  # marks would hide small groups, so only the largest get one
        _number(axes, replace(scene, colours=scene.colours[:_MOST_AMONG_NOISE]), 7)
    elif k > _MOST_NUMBERED:
        axes.plot(*scene.centers.T, "k.", markersize=np.clip(80 / k**0.5, 1, 5), markeredgewidth=0)
    else:
        _number(axes, scene, 10 if k <= 20 else 6)


def _number(axes: Axes, scene: Scene, size: int) -> None:
    """A number that would cover an earlier one moves aside, and keeps a line to its place."""
    figure = axes.get_figure(root=True)
    assert figure
    figure.draw_without_rendering()
    places = axes.transData.transform(scene.centers[: len(scene.colours)]) * 72 / figure.dpi
    width = size * (1.1 + 0.45 * len(str(len(places) - 1))) + 2
    turns = np.arange(600)  # of a spiral by the golden angle, which covers the plane evenly
    steps = 0.4 * width * np.sqrt(turns)[:, None] * np.c_[np.cos(2.4 * turns), np.sin(2.4 * turns)]
    for cluster, colour in enumerate(scene.colours):
        gaps = np.linalg.norm((places[cluster] + steps)[:, None] - places[:cluster], axis=2)
        shift = steps[(gaps >= width).all(axis=1).argmax()]
        places[cluster] += shift
        note = axes.annotate(
            str(cluster),
            tuple(scene.centers[cluster]),
            tuple(shift),
            textcoords="offset points",
            size=size,
            weight="bold",
            ha="center",
            va="center",
            bbox={"boxstyle": "circle,pad=0.2", "facecolor": "#FFFFFFDD", "edgecolor": colour},
            arrowprops={"arrowstyle": "-", "color": colour, "shrinkB": 0} if shift.any() else None,
        )
        note.set_in_layout(False)


def _spectrum(axes: Axes, eigenvalues: Floats) -> None:
    ranks = np.arange(1, len(eigenvalues) + 1)
    axes.plot(ranks, eigenvalues, "ko", markersize=5, clip_on=False)
    axes.set(title="Smallest eigenvalues", xlabel="rank", xlim=(0.5, ranks[-1] + 0.5), ylim=0)
    _whole_ticks(axes)


def _whole_ticks(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
