"""Gather a fit's clusters into broader groups, by cutting their merge tree."""

from dataclasses import replace
from typing import Literal, TypeVar

import numpy as np

from ..geometry.distances import squared_distances
from ..geometry.merging import cut_tree, merge_tree
from ..geometry.silhouette import Silhouette
from ..kmeans.choose.rule import SILHOUETTE_ROWS
from ..labelling.cluster_map import ClusterMap
from ..report.fit import Fit
from ..report.wording import count
from ..runtime.arrays import Indices
from ..runtime.errors import UsageError, whole_number
from ..runtime.notes import Note, option

Groups = int | Literal["auto"] | None
AnyFit = TypeVar("AnyFit", bound=Fit)

_MOST_AUTOMATIC = 10  # groups; more are no overview


def check_groups(groups: Groups, k: object) -> None:
    if groups is None or groups == "auto":
        return
    if whole_number(groups, "groups") > (k if isinstance(k, int) and k > 0 else np.inf):
        raise UsageError(f"{option('groups')} cannot be more than {option('k')}, which is {k}.")


def with_groups(fit: AnyFit, wanted: Groups) -> AnyFit:
    if wanted is None:
        return fit
    cluster_map, notes = group_map(_cut(fit, wanted), fit.sizes, wanted)
    cluster_map = replace(fit.model.map, groups=cluster_map.groups)
    labelling = replace(fit.labelling, model=replace(fit.model, map=cluster_map))
    return replace(fit, labelling=labelling, method_notes=(*fit.method_notes, *notes))


def group_map(groups: Indices, sizes: Indices, wanted: Groups) -> tuple[ClusterMap, list[Note]]:
    """The groups, numbered by falling size, and a note if they are fewer than `wanted`."""
    order = np.argsort(-np.bincount(groups, sizes), kind="stable")
    notes = []
    if wanted and wanted != "auto" and wanted > len(sizes):
        notes = [Note(f"With only {count(len(sizes), 'cluster')}, each is a group of its own.")]
    return ClusterMap(np.argsort(order)[groups].astype(np.int64)), notes


def most_automatic(k: int) -> int:
    """Of groups, with two or more clusters to each."""
    return max(2, min(_MOST_AUTOMATIC, k // 2))


def _cut(fit: Fit, wanted: int | Literal["auto"]) -> Indices:
    """An automatic number is that of the best silhouette."""
    (sample, labels), centers, k = fit.labelling.shown(), fit.model.centers, fit.k
    # Each cluster counts the same. By their sizes, small ones would gather whatever they hold.
    tree = merge_tree(squared_distances(centers, centers), np.ones(k))
    if wanted != "auto":
        return cut_tree(tree, k, min(wanted, k))
    silhouette = Silhouette(sample.points, SILHOUETTE_ROWS)
    cuts = [cut_tree(tree, k, min(number, k)) for number in range(2, most_automatic(k) + 1)]
    return max(cuts, key=lambda cut: float(np.nan_to_num(silhouette.of(cut[labels]))))
