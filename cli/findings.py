"""What there is to say about a fit, worked out only when the summary or the report asks."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..api.result import Clustering
from ..kmeans.dataset import Sample
from ..report.agreement import Agreement, agreement
from ..report.profiles import Moments, Profile, Profiler, overall_moments
from ..report.scene import Scene, lay_flat
from ..report.scores import Silhouette
from ..runtime.arrays import Indices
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


@dataclass(frozen=True)
class Findings:
    fit: Clustering

    @property
    def read(self) -> dict[str, Any]:
        data = self.fit.prepared
        return input_report(data.table, data.rows, data.rows - int(self.fit.sizes.sum()))

    @cached_property
    def overall(self) -> Moments:
        return overall_moments(self._shown[0].points)

    @cached_property
    def silhouette(self) -> float:
        return Silhouette(self._shown[0].points, _SILHOUETTE_ROWS).of(self._shown[1])

    @cached_property
    def agreement(self) -> Agreement | None:
        truth = self.fit.prepared.table.truth
        return None if truth is None else agreement(self.fit.labels, truth, self.fit.k)

    def profiles(self, clusters: Indices) -> list[Profile]:
        (points, numbers), labels = self._shown
        found = Profiler(points, numbers, self.fit.model, self.overall).profiles(labels, clusters)
        return [replace(p, size=int(self.fit.sizes[p.cluster])) for p in found]

    def scene(self) -> Scene:
        scene = lay_flat(self._shown[0].points, self._shown[1], self.fit.model)
        return replace(scene, rows=int(self.fit.sizes.sum()))

    def report(self) -> dict[str, Any]:
        """The `--json` report."""
        fit = self.fit
        optional = {key: getattr(fit, key, None) for key in ("seed_rows", *_SPECTRAL_KEYS)}
        return {
            "k": fit.k,
            **self.read,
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
    def _shown(self) -> tuple[Sample, Indices]:
        return self.fit.labelling.shown()
