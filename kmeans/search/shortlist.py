"""The search for many centers on wide rows, where few full steps can be afforded.

Each round starts new clusters at far rows, lets rows transfer among the centers on their lists, and
merges neighbours until k are left.
"""

import numpy as np

from ...geometry.distances import distances_to, origin_of, own_distances
from ...geometry.merging import TINY
from ...geometry.nearest.search import nearest_centers
from ...geometry.nearest.shortlists import shortlists, transfer
from ...geometry.points import Points
from ...geometry.totals import means_of
from ...runtime.arrays import Floats, Indices
from ...runtime.progress import announce

_ADDED = 0.5  # clusters in each round, as a share of k; more place the centers better
_SWEEPS = 3  # on one set of lists; more gain little before the lists are renewed
_PARTNERS = 5  # near centers with which a merge is considered
_WORTHWHILE = 2e-4  # of the cost; a round that gains less is the last
_RESOLUTION = 0.05  # of a row's squared length: bytes cannot rank distances below this


def shortlist_search(
    points: Points, centers: Floats, rng: np.random.Generator, rounds: int
) -> Floats | None:
    """Better centers, or None if they lie too close together to be listed by rounded distances."""
    few = points.rows[:: len(points) // 500 + 1]
    nearest = nearest_centers(few, centers).distances
    lengths = distances_to(few, origin_of(centers, 255))
    if not nearest.any() or np.mean((nearest < _RESOLUTION * lengths)[nearest > 0]) > 0.05:
        return None
    # On the sphere too, plain means serve until the end: they rank the moves nearly alike.
    flat, k = Points(points.rows, points.weights), len(centers)
    lists = shortlists(flat.rows, centers)
    labels = lists[:, 0].copy()
    means = means_of(flat, labels, centers)
    transfer(flat, labels, means, lists, 1)
    costs = flat.weights * own_distances(flat.rows, means, labels)
    for done in range(rounds):
        announce("Splitting and merging clusters", done, rounds)
        if not costs.any():
            break
        trial, moved = _grown(flat, labels, means, lists, costs, rng)
        homes, moved = _merged(moved, np.bincount(trial, flat.weights, len(moved)).astype(float), k)
        trial = homes[trial]
        lists = _converge(flat, trial, moved)
        found = flat.weights * own_distances(flat.rows, moved, trial)
        gain = 1 - found.sum() / costs.sum()
        if gain > 0:
            labels, means, costs = trial, moved, found
        if gain < _WORTHWHILE:
            break
    _converge(flat, labels, means)
    return means_of(points, labels, centers) if points.spherical else means


def _converge(points: Points, labels: Indices, means: Floats) -> Indices:
    """Transfers on new lists, which allow for light clusters being cheaper to join."""
    masses = np.bincount(labels, points.weights / points.weights.mean(), len(means)).clip(min=1)
    lists = shortlists(points.rows, means, masses / (masses + 1))
    transfer(points, labels, means, lists, _SWEEPS)
    return lists


def _grown(
    points: Points,
    labels: Indices,
    means: Floats,
    lists: Indices,
    costs: Floats,
    rng: np.random.Generator,
) -> tuple[Indices, Floats]:
    """The labels and means after rows drawn by their costs have started clusters."""
    k, labels = len(means), labels.copy()
    count = min(int(_ADDED * k) + 1, int(np.count_nonzero(costs)))
    drawn = np.argpartition(-costs / rng.exponential(size=len(costs)), count - 1)[:count]
    labels[drawn] = k + np.arange(count)
    means = means_of(points, labels, np.vstack([means, points.at(drawn)]))
    both = np.hstack([lists[:, :-2], k + shortlists(points.rows, means[k:])[:, :4]])
    transfer(points, labels, means, both, _SWEEPS)
    return labels, means


def _merged(means: Floats, masses: Floats, k: int) -> tuple[Indices, Floats]:
    """Ward's merges down to k, many separate pairs at a time. Returns new numbers and means."""
    homes, masses = np.arange(len(means), dtype=np.int32), masses + TINY * masses.max()
    while (surplus := len(means) - k) > 0:
        each = np.arange(len(means))
        shares = masses / (masses + masses.mean()) + 0.01
        near = shortlists(means, means, shares)[:, :_PARTNERS].T
        rises = np.array([own_distances(means, means, others) for others in near])
        rises /= 1 / masses + 1 / masses[near]
        rises[near == each] = np.inf
        partners, into = near[rises.argmin(axis=0), each].tolist(), each.copy()
        taken: set[int] = set()
        for first in np.argsort(rises.min(axis=0), kind="stable")[: 2 * surplus].tolist():
            if len(taken) < 2 * surplus and taken.isdisjoint(pair := (first, partners[first])):
                taken.update(pair)
                into[first] = partners[first]
        kept, into = np.unique(into, return_inverse=True)
        means = means_of(Points(means, masses), into, means[kept])
        homes, masses = into.astype(np.int32)[homes], np.bincount(into, masses).astype(float)
    return homes, means
