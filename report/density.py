"""What to tell the user of a density fit, and how to change it where it says little."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ..kmeans.dataset import Sample
from ..runtime.arrays import Indices, Mask
from ..runtime.notes import Note, option
from .agreement import Agreement, agreement
from .drawing.scene import Scene, lay_flat
from .findings import Findings
from .fit import Fit
from .wording import amount, count, percent

_MOST_PROFILED = 1000  # clusters; near-duplicates make so many that their JSON would be gigabytes
_NEARLY_ALL = 0.95  # of the rows; one cluster of so many says nothing of them


@dataclass(frozen=True, eq=False, repr=False)
class DensityFit(Fit):
    """`usual_distance` finds that within which half of the rows are core, or infinity."""

    within: float | None = None
    min_size: float = 0
    recall: float | None = None
    usual_distance: Callable[[], float] | None = None


@dataclass(frozen=True)
class DensityFindings(Findings):
    fit: DensityFit

    @cached_property
    def cautions(self) -> tuple[Note, ...]:
        return (*super().cautions, *map(Note, _sentences(self.fit)))

    @cached_property
    def shown(self) -> tuple[Sample, Indices]:
        """Without the noise, unless that is all there is."""
        return self.fit.labelling.shown() if self.fit.k else self._with_noise

    @cached_property
    def agreement(self) -> Agreement | None:
        """Noise counts as one more cluster, the last."""
        fit, truth = self.fit, self.fit.head.truth
        if truth is None:
            return None
        labels = fit.labels.copy()
        labels[self._noise] = fit.k
        return agreement(labels, truth, fit.k + 1)

    def scene(self, most: int = 100_000) -> Scene:
        if self.subject.series and 0 < self.fit.k <= _MOST_PROFILED:
            return super().scene(most)
        sample, labels = self._with_noise
        scene = lay_flat(sample.points, labels, self.fit.model, most)
        rows = int(self.fit.sizes.sum()) + self.fit.noise_rows
        return replace(scene, rows=rows, noise_rows=self.fit.noise_rows)

    @property
    def _with_noise(self) -> tuple[Sample, Indices]:
        sample = self.fit.prepared.shown
        return sample, self.fit.labels[slice(None) if sample.rows is None else sample.rows]

    @property
    def _noise(self) -> Mask:
        rows = self.fit.prepared.source.projection
        assert rows
        return rows.usable & (self.fit.labels < 0)

    @property
    def lists_centers(self) -> bool:
        return super().lists_centers and self.fit.k <= _MOST_PROFILED

    def report(self, most: int | None = _MOST_PROFILED) -> dict[str, Any]:
        fit = self.fit
        own = {"within": fit.within, "min_size": fit.min_size, "recall": fit.recall}
        given = {key: value for key, value in own.items() if value is not None}
        return {"k": fit.k, "noise_rows": fit.noise_rows, **given, **super().report(most)}


def _sentences(fit: DensityFit) -> Iterator[str]:
    rows, least = fit.noise_rows + int(fit.sizes.sum()), amount(fit.min_size)
    size = (
        count(math.ceil(fit.min_size), "row")
        if fit.head.weights is None
        else f"a weight of {least}"
    )
    if fit.within is None:
        yield f"A cluster is denser than its surroundings, and has at least {size}."
    else:
        space = fit.model.space
        unit = " km" if space.metric == "haversine" else " (1 - similarity)" * space.spherical
        yield f"A cluster grows from each row that has {size} within {fit.within:g}{unit}."
    if fit.recall is not None:
        yield f"The search was approximate: on a sample, it found {fit.recall:.1%} of neighbours."
    if fit.noise_rows:
        share = percent(fit.noise_rows / rows)
        yield f"Noise, in no cluster: {count(fit.noise_rows, 'row')} ({share}, label -1)."
    if not fit.k or fit.sizes.max() >= _NEARLY_ALL * rows:
        state = "Nearly all rows are in one cluster." if fit.k else "All rows are noise."
        yield f"{state} {_advice(fit)}"


def _advice(fit: DensityFit) -> str:
    within, min_size = option("within"), option("min_size")
    if fit.within is None:
        return f"Lower {min_size}, or link rows at a distance of your choice with {within}."
    if math.isinf(usual := fit.usual_distance() if fit.usual_distance else 0):
        return f"Lower {min_size}."
    change = f"Lower {within}, or raise {min_size}" if fit.k else f"Raise {within}"
    if not usual or (usual < fit.within) != bool(fit.k):
        return f"{change}."
    figure = float(f"{usual:.2g}")
    hint = option("within", int(figure) if figure.is_integer() else figure)
    return f"{change}: about half of the rows have enough neighbours from {hint}."
