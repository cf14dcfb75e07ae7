"""Cut rows into many pieces, and merge those two at a time.

Unlike k-means from k seeds, this finds a small cluster beside a large one.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ...geometry.distances import own_distances, squared_distances, squared_lengths
from ...geometry.points import Points
from ...geometry.rows import dense
from ...kmeans.plan import Plan
from ...kmeans.solve import solve
from ...runtime.arrays import Floats, Indices
from ..graph.weighted import group_means, group_sums
from .mixture import Groups, spreads
from .nodes import Placed

Price = Callable[[Floats, Floats], Floats]  # of groups, from their masses and scatters

_LLOYD_STEPS = 8


def cut_into_pieces(
    placed: Placed, count: int, plan: Plan, rng: np.random.Generator
) -> tuple[Groups, Indices]:
    """About `count` pieces by a short run of k-means, and the piece of each row of the sample.

    In many noisy columns k-means would overlook a small cluster, so it sees only the leading ones.
    """
    # Light landmarks stand for rare clusters, whose pieces must not come free to merge.
    points = replace(placed.sample, weights=np.maximum(placed.sample.weights, 1))
    view = Points(placed.leading(points.rows, count), points.weights)
    steps = min(plan.max_iter or _LLOYD_STEPS, _LLOYD_STEPS)
    fit = solve(view, count, replace(plan, restarts=1, max_iter=steps), rng)
    labels = np.unique(fit.labels, return_inverse=True)[1]
    return groups_of(points, labels), labels


def groups_of(points: Points, labels: Indices) -> Groups:
    centers = np.asarray(group_means(dense(points.rows), labels, points.weights), np.float64)
    scatters = group_sums(labels, points.weights * own_distances(points.rows, centers, labels))
    return Groups(group_sums(labels, points.weights), centers, scatters)


def scatter_price(masses: Floats, scatters: Floats) -> Floats:
    """The cost of k-means, which makes the merging Ward's."""
    return scatters


def likelihood_price(pieces: Groups) -> Price:
    """The nats that it takes to name a row's group and to place it in that Gaussian."""
    half_width, prior = pieces.centers.shape[1] / 2, pieces.prior
    return lambda masses, scatters: (
        masses * (half_width * np.log(spreads(masses, scatters, prior)) - np.log(masses))
    )


def agglomerate(pieces: Groups, price: Price) -> Iterator[tuple[Indices, float]]:
    """Each piece's group, named after its first piece, and the rise in price so far.

    It yields the pieces as they are, and again after each cheapest merger, down to one group.
    """
    masses, centers, scatters = (a.copy() for a in (pieces.masses, pieces.centers, pieces.scatters))
    prices, names, rise = price(masses, scatters), np.arange(len(pieces)), 0.0

    def rises(a: Indices | int, distances: Floats) -> Floats:
        together = masses[a] + masses
        scatter = scatters[a] + scatters + distances * (masses[a] * masses / together)
        return price(together, scatter) - prices[a] - prices

    table = rises(names[:, None], squared_distances(centers, centers))
    np.fill_diagonal(table, np.inf)
    partners, everyone = table.argmin(axis=1), names
    yield names, rise
    for _ in range(len(pieces) - 1):
        first = int(table[everyone, partners].argmin())
        a, b = sorted((first, int(partners[first])))
        rise, share, line = (
            rise + table[a, b],
            masses[b] / (masses[a] + masses[b]),
            centers[b] - centers[a],
        )
        scatters[a] += scatters[b] + masses[a] * share * (line @ line)
        centers[a] += share * line
        masses[a] += masses[b]
        prices[a] = price(masses[[a]], scatters[[a]])[0]
        names = np.where(names == b, a, names)
        others = (names == everyone) & (everyone != a)
        table[a] = table[:, a] = np.where(
            others, rises(a, squared_lengths(centers - centers[a])), np.inf
        )
        table[b] = table[:, b] = np.inf
        # Other rows may now prefer `a`, but then the row of `a` holds a merger as cheap.
        stale = np.r_[a, np.flatnonzero(others & ((partners == a) | (partners == b)))]
        partners[stale] = table[stale].argmin(axis=1)
        yield names, rise
