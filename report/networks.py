"""What there is to say about the clusters of a graph or of distances, which have no columns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..geometry.directions import unit_rows
from ..runtime.arrays import Indices
from .drawing.scene import Scene, lay_flat
from .findings import Findings, input_report
from .profiles.groups import Group
from .profiles.profile import Profile

_NAMED, _LISTED = 3, 10  # best-connected nodes in a cluster's name, and in its profile
_QUICK_CELLS = 100_000  # nodes x k; eigenvectors of that size take well under a second


@dataclass(frozen=True)
class NetworkFindings(Findings):
    """Only figures, and the report of a small graph, need the eigenvectors."""

    agreement = None
    cautions = sampling_notes = stability_notes = ()

    def names(self, rows: slice | Indices) -> list[str]:
        head = self.fit.head
        assert head.key
        return list(map(str, head.side[head.key][rows].tolist()))

    @property
    def read(self) -> dict[str, Any]:
        return input_report(self.fit.head, len(self.fit.labels), self.fit.skipped_rows)

    def profiles(self, most: int | None = None, stability: bool = False) -> list[Profile]:
        fit, profiles = self.fit, []
        total, starts = int(fit.sizes.sum()), fit.skipped_rows + fit.sizes.cumsum() - fit.sizes
        for cluster in self.largest(most).tolist():
            size = int(fit.sizes[cluster])
            rows = self._best_first[starts[cluster] :][: min(size, _LISTED)]
            names = self.names(rows)
            profiles.append(
                Profile(
                    cluster,
                    ", ".join(names[:_NAMED]),
                    size,
                    size / total,
                    spread=None,
                    typical_row=int(rows[0]),
                    traits=(),
                    typical_id=names[0],
                    best_connected=names,
                    group=None if fit.groups is None else int(fit.groups[cluster]),
                )
            )
        return profiles

    @cached_property
    def groups(self) -> list[Group]:
        fit, found = self.fit, []
        for group in range(0 if fit.groups is None else int(fit.groups.max()) + 1):
            clusters = np.flatnonzero(fit.groups == group).tolist()
            size = int(fit.sizes[clusters].sum())
            found.append(Group(group, f"group {group}", size, size / fit.sizes.sum(), clusters))
        return found

    def scene(self, most: int = 100_000) -> Scene:
        """By direction: a tiny community's rows are so long that all others would be one dot."""
        sample, labels = self.shown
        points = replace(sample.points, rows=unit_rows(sample.points.rows))
        return lay_flat(points, labels, self.fit.model, most)

    def about_points(self) -> dict[str, Any]:
        fit = self.fit
        is_quick = len(fit.labels) * fit.k <= _QUICK_CELLS
        is_known = fit.graph and fit.graph.eigenpairs.are_known
        return super().about_points() if is_quick or is_known else {}

    @cached_property
    def _best_first(self) -> Indices:
        """The rows by cluster, and within each by falling weight of their edges."""
        assert self.fit.graph and self.fit.graph.network
        return np.lexsort((-self.fit.graph.network.strengths, self.fit.labels))
