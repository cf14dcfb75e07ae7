"""What a model makes of a cluster's number once its rule has labelled a row."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..runtime.arrays import Indices
from ..runtime.errors import UsageError
from ..runtime.notes import option
from ..runtime.stored import require, require_shape


@dataclass(frozen=True)
class ClusterMap:
    """`groups`, (k,), has each cluster's group. The model file stores the fields."""

    groups: Indices | None = None

    def group_of(self, labels: Indices) -> Indices:
        """-1 stays."""
        if self.groups is None:
            raise UsageError(f"These clusters have no groups. Fit them with {option('groups')}.")
        groups: Indices = np.append(self.groups, -1).astype(np.int32)[labels]
        return groups

    def columns(self, labels: Indices) -> dict[str, Any]:
        """What `--out` says of rows with these labels."""
        return {"cluster": labels} | (
            {} if self.groups is None else {"group": self.group_of(labels)}
        )

    def renumbered(self, order: Indices) -> "ClusterMap":
        """Cluster `order[j]` becomes cluster j."""
        return self if self.groups is None else ClusterMap(self.groups[order])

    def check(self, k: int) -> None:
        if self.groups is not None:
            require_shape(self.groups, (k,), "groups", "i")
            require(0 <= self.groups.min() <= self.groups.max() < k, "a group's number is wrong")
