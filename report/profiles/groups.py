"""What each group of clusters is like."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...geometry.groups import members
from ..fit import Fit
from .names import topic_name
from .rules import RuleFinder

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


def groups_of(fit: Fit, finder: RuleFinder, prose: "Mapping[str, ClusterTexts]") -> list[Group]:
    """Each is named as a cluster of all its rows would be."""
    if (groups := fit.groups) is None:
        return []
    kept = fit.clusters
    clusters = [kept[own].tolist() for own in members(groups[kept], int(groups.max()) + 1)]
    conditions = finder.conditions(np.arange(len(clusters)), groups)
    keywords = next(iter(prose.values())).keywords(range(len(clusters)), groups) if prose else None
    found = []
    for group, own in enumerate(clusters):
        words, size = keywords[group] if keywords else None, int(fit.sizes[own].sum())
        name = finder.words(conditions[group]) or topic_name(words) or f"group {group}"
        found.append(Group(group, name, size, size / int(fit.sizes.sum()), own, words))
    return found
