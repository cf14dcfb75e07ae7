"""Figure files. Matplotlib is slow to load, so import this only to draw."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..runtime.arrays import Floats
from .formats import FORMATS, figure_format
from .scene import COLOURS, Scene

_STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "savefig.dpi": 150,
    "svg.hashsalt": "kseed",  # the same bytes on every run
    "text.parse_math": False,  # a column may be named $x$
}
_MOST_NUMBERED = 150


def draw_clusters(file: BinaryIO, path: str, scene: Scene, spectrum: Floats | None = None) -> None:
    """The scatter of a clustering, and beside it the eigenvalues if there are any."""
    with _figure(file, path, (8, 6) if spectrum is None else (11, 5.5)) as figure:
        if spectrum is None:
            _scatter(figure.subplots(), scene)
        else:
            left, right = figure.subplots(1, 2, width_ratios=[2, 1])
            _scatter(left, scene)
            _spectrum(right, spectrum)


def draw_curves(
    file: BinaryIO,
    path: str,
    ks: Sequence[int],
    curves: Mapping[str, Sequence[float]],
    recommended: int | None,
) -> None:
    """Six curves over `ks` by title, one to a panel."""
    with _figure(file, path, (12, 6.5)) as figure:
        verdict = f"Recommended k: {recommended}" if recommended else "No k beats a single cloud"
        figure.suptitle(verdict, fontweight="bold")
        for axes, (title, values) in zip(figure.subplots(2, 3).flat, curves.items(), strict=True):
            axes.plot(ks, values, color=COLOURS[0], marker="o", markersize=4)
            if recommended:
                axes.axvline(recommended, color="0.5", linestyle=":")
            axes.set(title=title, xlabel="k")
            _whole_ticks(axes)


@contextmanager
def _figure(file: BinaryIO, path: str, size: tuple[float, float]) -> Iterator[Figure]:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of glyphs that the font lacks, and of cramped layouts
        figure = Figure(size, layout="constrained")
        yield figure
        figure.savefig(file, format=figure_format(path), metadata=FORMATS[figure_format(path)])


def _scatter(axes: Axes, scene: Scene) -> None:
    k, dots = len(scene.centers), len(scene.dots)
    order = np.random.default_rng(0).permutation(dots)  # no cluster paints over another
    axes.scatter(
        scene.dots[order, 0],
        scene.dots[order, 1],
        c=to_rgba_array(scene.colours)[scene.labels[order]],
        s=float(np.clip(1000 / dots**0.58, 1.2, 32)),
        alpha=0.9 if dots < 2000 else 0.6,
        linewidths=0,
        rasterized=dots > 5000,
    )
    if k > _MOST_NUMBERED:
        axes.plot(*scene.centers.T, "k.", markersize=np.clip(80 / k**0.5, 1, 5), markeredgewidth=0)
    else:
        for cluster, (center, colour) in enumerate(zip(scene.centers, scene.colours, strict=True)):
            _badge(axes, center, str(cluster), colour, 10 if k <= 20 else 6)
    sampled = f" ({dots:,} shown)" if dots < scene.rows else ""
    axes.set_title(f"{k:,} cluster{'s' * (k > 1)} in {scene.rows:,} rows{sampled}")
    axes.set(xlabel=scene.axis_names[0], ylabel=scene.axis_names[1])


def _badge(axes: Axes, center: Floats, text: str, colour: str, size: int) -> None:
    ring = {"boxstyle": "circle,pad=0.2", "facecolor": "#FFFFFFDD", "edgecolor": colour}
    x, y = center
    axes.text(x, y, text, size=size, weight="bold", ha="center", va="center", bbox=ring)


def _spectrum(axes: Axes, eigenvalues: Floats) -> None:
    ranks = np.arange(1, len(eigenvalues) + 1)
    axes.plot(ranks, eigenvalues, "ko", markersize=5, clip_on=False)
    axes.set(title="Smallest eigenvalues", xlabel="rank", xlim=(0.5, ranks[-1] + 0.5), ylim=0)
    _whole_ticks(axes)


def _whole_ticks(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
