"""How a column's values spread in each cluster, from a sample, as places on a line of 100."""

from typing import NamedTuple

import numpy as np

from ...geometry.groups import thinned
from ...kmeans.dataset import Sample
from ...runtime.arrays import Floats, Indices
from ..profiles.columns import OTHER, ColumnSummaries

_ROWS_EACH = 2000  # a quartile's rank is then good to about 1%
_MOST_VALUES = 6  # of a category; more colours would be hard to tell apart in a thin bar
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)  # the ends of a box plot's line, its box and median


class Distribution(NamedTuple):
    """By cluster: the quantiles' places and the median as text, or the shares of the `values`."""

    name: str
    boxes: dict[int, tuple[list[float], str]]
    ends: list[str]
    is_logarithmic: bool = False
    values: tuple[str, ...] = ()
    shares: dict[int, list[float]] | None = None
    is_sampled: bool = False


def distributions(
    columns: ColumnSummaries,
    shown: tuple[Sample, Indices],
    clusters: list[int],
    positions: list[int],
) -> list[Distribution]:
    fit, (sample, labels) = columns.fit, shown
    if not positions or fit.prepared.source.head.is_sparse:
        return []
    quotas = np.zeros(fit.k)
    quotas[clusters] = _ROWS_EACH
    kept = thinned(labels, quotas, np.bincount(labels, minlength=fit.k))
    cells = columns.cells(fit.prepared.source.take(sample.numbers(kept)))[:, positions]
    weights = sample.points.weights[kept]
    is_sampled = len(kept) < fit.sizes[clusters].sum() - fit.outlier_rows
    found = []
    for position, values in zip(positions, cells.T.astype(np.float64), strict=True):
        if position in columns.overall.shares or columns.is_flag(position):
            found.append(_shares(columns, position, clusters))
        elif groups := {
            c: own for c in clusters if (own := (labels[kept] == c) & ~np.isnan(values)).any()
        }:
            quantiles = {
                cluster: np.quantile(
                    values[own], _QUANTILES, method="inverted_cdf", weights=weights[own]
                )
                for cluster, own in groups.items()
            }
            found.append(_boxes(columns, position, quantiles)._replace(is_sampled=is_sampled))
    return found


def _boxes(columns: ColumnSummaries, position: int, quantiles: dict[int, Floats]) -> Distribution:
    table, numbers = np.array(list(quantiles.values())), columns.fit.model.space.numbers
    places, is_logged = table / 2, False
    if numbers and numbers.log_offset is not None and position in numbers.inputs:
        column = int(numbers.inputs.searchsorted(position))
        if is_logged := bool(numbers.log_offset[column]):
            places = numbers.logarithms(table, column)
    places = 100 * (places - places.min()) / (np.ptp(places) or 1)
    low, high, *medians = columns.spelled(position, [table.min(), table.max(), *table[:, 2]])
    boxes = dict(zip(quantiles, zip(places.round(1).tolist(), medians, strict=True), strict=True))
    return Distribution(columns.names[position], boxes, [low, high], is_logged)


def _shares(columns: ColumnSummaries, position: int, clusters: list[int]) -> Distribution:
    def of(cluster: int) -> dict[str, float]:
        own = columns.of(cluster)
        mean = float(own.means[position])
        return own.shares.get(position, {"1": mean, "0": 1 - mean} if not np.isnan(mean) else {})

    by_cluster = {cluster: of(cluster) for cluster in clusters}
    known = [value for value in columns.overall.shares.get(position, ("1", "0")) if value != OTHER]
    if len(known) > _MOST_VALUES:
        known.sort(key=lambda value: -max(own.get(value, 0) for own in by_cluster.values()))
    values = known[:_MOST_VALUES]
    shares = {
        cluster: [own.get(value, 0) for value in values] for cluster, own in by_cluster.items()
    }
    return Distribution(columns.names[position], {}, [], values=tuple(values), shares=shares)
