"""How a refit differs from the model that it started from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..labelling.cluster_map import ClusterMap
from ..runtime.arrays import Floats, Indices
from ..runtime.notes import Note
from .stability import DISSOLVES
from .wording import count, listing, percent

_MOST_TABULATED = 1000  # clusters, whose table has a million cells
_MOST_NAMED = 3  # flows or clusters, which fit two lines
_FAR = 0.5  # of the way to the nearest other cluster, where the border between them was


@dataclass(frozen=True)
class Moves:
    """For each pair that occurs, the rows that the old model labels `was` and the new one `now`."""

    k: int
    was: Indices
    now: Indices
    rows: Indices

    @classmethod
    def of(cls, k: int, was: Indices, now: Indices, rows: Indices | None = None) -> "Moves":
        """Rows that either model labels -1 do not count."""
        both = (was >= 0) & (now >= 0)
        pairs, places = np.unique(was[both].astype(np.int64) * k + now[both], return_inverse=True)
        counts = np.bincount(places, None if rows is None else rows[both]).astype(np.int64)
        return cls(k, pairs // k, pairs % k, counts)

    def __add__(self, other: "Moves") -> "Moves":
        parts = zip(
            (self.was, self.now, self.rows), (other.was, other.now, other.rows), strict=True
        )
        return Moves.of(self.k, *map(np.concatenate, parts))

    def table(self) -> Indices | None:
        """(k, k), unless that is too large."""
        if self.k > _MOST_TABULATED:
            return None
        table = np.zeros((self.k, self.k), np.int64)
        table[self.was, self.now] = self.rows
        return table

    def notes(self, cluster_map: ClusterMap, shifts: Floats) -> Iterator[Note]:
        """`shifts`, (k,), tell what share of the way to another cluster each center went."""
        yield Note(self._flows())
        stayed = np.bincount(self.was, self.rows * (self.was == self.now), self.k)
        before, after = (np.bincount(own, self.rows, self.k) for own in (self.was, self.now))
        overlaps = stayed / np.maximum(before + after - stayed, 1)
        is_far = np.bincount(cluster_map.cluster_of(np.arange(self.k)), shifts > _FAR, self.k) > 0
        changed = [c for c in cluster_map.clusters(self.k) if overlaps[c] < DISSOLVES or is_far[c]]
        changed.sort(key=lambda cluster: (not cluster_map.name_of(cluster), overlaps[cluster]))
        for cluster in changed[:_MOST_NAMED]:
            how = "its center has moved far"
            if not before[cluster]:
                how = "the old model gives it none of these rows"
            elif overlaps[cluster] < DISSOLVES:
                how = f"it has {after[cluster]:,.0f} rows, and kept {stayed[cluster]:,.0f} of its "
                how += f"{before[cluster]:,.0f}"
            name = cluster_map.name_of(cluster)
            named = f' ("{name}")' if name else ""
            yield Note(
                f"Cluster {cluster}{named} has changed, so its name may no longer fit: {how}."
            )
        if others := [str(cluster) for cluster in changed[_MOST_NAMED:]]:
            yield Note(f"These clusters have changed as much: {listing(others, 12)}.")

    def _flows(self) -> str:
        moved = np.flatnonzero(self.was != self.now)
        if not len(moved):
            return "Every row is in the cluster that the old model gives it."
        moved = moved[np.argsort(-self.rows[moved], kind="stable")]
        flows = [f"{self.rows[at]:,} from {self.was[at]} to {self.now[at]}" for at in moved]
        total = int(self.rows[moved].sum())
        share, lead = percent(total / self.rows.sum()), "Most: " * (len(flows) > _MOST_NAMED)
        return (
            f"Against the old model, {count(total, 'row')} ({share}) changed cluster. "
            f"{lead}{', '.join(flows[:_MOST_NAMED])}."
        )
