"""What there is to say about a fit, worked out only when the summary or the report asks."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..api.prepare import Prepared
from ..api.result import Census, Clustering
from ..geometry.arrays import Indices
from ..report.agreement import Agreement, agreement
from ..report.profiles import Moments, Profile, Profiler, overall_moments
from ..report.scene import Scene, lay_flat
from ..report.scores import Silhouette
from ..tabular.table import Table

_SILHOUETTE_ROWS = 600
_SPECTRAL_KEYS = ("eigenvalues", "normalized_cut", "k_candidates", "recall")


def input_report(table: Table, rows: int, skipped: int) -> dict[str, Any]:
    """The keys that every command's JSON report has."""
    return {
        "rows": rows,
        "skipped_rows": skipped,
        "columns": table.columns,
        "ignored_columns": table.ignored,
    }


def prepared_report(prepared: Prepared, census: Census | None = None) -> dict[str, Any]:
    if census:
        return input_report(prepared.table, census.rows, census.rows - int(census.sizes.sum()))
    rows = len(prepared.usable)
    return input_report(prepared.table, rows, rows - int(np.count_nonzero(prepared.usable)))


@dataclass(frozen=True)
class Findings:
    fit: Clustering

    @cached_property
    def overall(self) -> Moments:
        return overall_moments(self.fit.prepared.points)

    @cached_property
    def silhouette(self) -> float:
        return Silhouette(self.fit.prepared.points, _SILHOUETTE_ROWS).of(self._point_labels)

    @cached_property
    def agreement(self) -> Agreement | None:
        truth = self.fit.prepared.table.truth
        return None if truth is None else agreement(self.fit.labels, truth, self.fit.k)

    def profiles(self, clusters: Indices) -> list[Profile]:
        prepared, census = self.fit.prepared, self.fit.census
        numbers = None if prepared.fitted.all() else np.flatnonzero(prepared.fitted)
        numbers = census.sample_rows if census else numbers
        profiler = Profiler(prepared.points, numbers, self.fit.model, self.overall)
        found = profiler.profiles(self._point_labels, clusters)
        return [replace(p, size=int(census.sizes[p.cluster])) for p in found] if census else found

    def scene(self) -> Scene:
        scene = lay_flat(self.fit.prepared.points, self._point_labels, self.fit.model)
        return replace(scene, rows=int(self.fit.sizes.sum())) if self.fit.census else scene

    def report(self) -> dict[str, Any]:
        """The `--json` report."""
        fit = self.fit
        optional = {key: getattr(fit, key, None) for key in ("seed_rows", *_SPECTRAL_KEYS)}
        return {
            "k": fit.k,
            **prepared_report(fit.prepared, fit.census),
            "sizes": fit.sizes,
            "centers": fit.centers,
            "cost": fit.cost,
            "iterations": fit.iterations,
            "converged": fit.converged,
            **{key: value for key, value in optional.items() if value is not None},
            "silhouette": self.silhouette,
            **(vars(self.agreement) if self.agreement else {}),
            "profiles": self.profiles(np.arange(fit.k)),
            "notes": fit.prepared.table.notes + fit.notes,
        }

    @cached_property
    def _point_labels(self) -> Indices:
        if self.fit.census:
            return self.fit.census.sample_labels
        fitted = self.fit.prepared.fitted
        return self.fit.labels if fitted.all() else self.fit.labels[fitted]
