"""What each group of clusters is like."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...geometry.groups import members
from ..fit import Fit
from .columns import ColumnSummaries
from .profile import name_of
from .traits import names_of, traits_of

if TYPE_CHECKING:
    from .texts import ClusterTexts


@dataclass(frozen=True)
class Group:
    group: int
    name: str
    size: int
    share: float
    clusters: list[int]
    keywords: list[str] | None = None


def groups_of(fit: Fit, prose: "Mapping[str, ClusterTexts]") -> list[Group]:
    """Each is named as a cluster of all its rows would be."""
    if (groups := fit.groups) is None:
        return []
    clusters = [own.tolist() for own in members(groups, int(groups.max()) + 1)]
    columns = ColumnSummaries(fit, np.arange(fit.k), groups)
    names = names_of(columns, [traits_of(columns, own[0], columns.of(own[0])) for own in clusters])
    keywords = next(iter(prose.values())).keywords(groups) if prose else None
    found = []
    for group, (own, name) in enumerate(zip(clusters, names, strict=True)):
        words, size = keywords[group] if keywords else None, int(fit.sizes[own].sum())
        name = name_of(columns, name, words)
        found.append(Group(group, name, size, size / int(fit.sizes.sum()), own, words))
    return found
