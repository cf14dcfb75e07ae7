"""Ward's merges: join the two clusters whose union raises the cost least, and repeat.

A cluster's mass is its weight, or on the sphere the length of its weighted sum.
"""

import numpy as np

from ...runtime.arrays import Floats, Indices

TINY = 1e-30  # stands in for the mass of an empty cluster


def merge_costs(distances: Floats, masses: Floats, spherical: bool) -> Floats:
    """The rise in cost for each pair of clusters, from their centers' squared distances."""
    first, second = masses[..., None] + TINY, masses[..., None, :] + TINY
    rises: Floats = first * second * distances
    both = first + second
    rises /= (both + np.sqrt(np.abs(both**2 - rises))) / 2 if spherical else both
    size = masses.shape[-1]
    rises.reshape(-1, size * size)[:, :: size + 1] = np.inf
    return rises


def merged(distances: Floats, masses: Floats, k: int, spherical: bool) -> Indices:
    """For each of several clusterings, which of k clusters each of its own goes into."""
    (count, size), rises = masses.shape, merge_costs(distances, masses, spherical)
    each, masses, flat = np.arange(count), masses + TINY, rises.reshape(count, -1)
    homes, update = np.tile(np.arange(size), (count, 1)), _on_sphere if spherical else _in_space
    for left in range(size - k - 1, -1, -1):
        a, b = np.divmod(flat.argmin(axis=1), size)
        np.copyto(homes, a[:, None], where=homes == b[:, None])
        if not left:
            break
        pair = masses[each, a][:, None], masses[each, b][:, None], rises[each, a, b][:, None]
        mass, rise = update(*pair, masses, rises[each, a], rises[each, b])
        masses[each, a] = mass[:, 0]
        rises[each, a] = rises[each, :, a] = rise
        rises[each, b] = rises[each, :, b] = np.inf
    numbers: Indices = (homes == np.arange(size)).cumsum(axis=1) - 1
    return numbers[each[:, None], homes]


def merged_by_sums(
    gram: Floats, masses: Floats, k: int, spherical: bool, bias: Floats | float = 1.0
) -> Indices:
    """The same from the products of the clusters' weighted sums, and their weights.

    A `bias` multiplies each cluster's mass, and so its reluctance to merge.
    """
    if spherical:
        masses = np.sqrt(np.abs(gram.diagonal(axis1=1, axis2=2)))
    inverse = (masses > 0) / (masses + TINY)
    products = gram * inverse[:, None] * inverse[..., None]
    lengths = products.diagonal(axis1=1, axis2=2)
    return merged(lengths[:, None] + lengths[..., None] - 2 * products, masses * bias, k, spherical)


def _in_space(
    a: Floats, b: Floats, ab: Floats, c: Floats, ac: Floats, bc: Floats
) -> tuple[Floats, Floats]:
    """The mass of two joined clusters, and its rises with all others (Lance and Williams).

    Single letters are masses, and pairs are rises. An infinite rise stays so.
    """
    mass = a + b
    return mass, ((a + c) * ac + (b + c) * bc - c * ab) / (mass + c)


def _on_sphere(
    a: Floats, b: Floats, ab: Floats, c: Floats, ac: Floats, bc: Floats
) -> tuple[Floats, Floats]:
    """The same, where a union's mass falls short of its parts' by half the rise."""
    mass = a + b - ab / 2
    square = mass**2 + (a + c - ac / 2) ** 2 + (b + c - bc / 2) ** 2 - a**2 - b**2 - c**2
    return mass, np.where(square < np.inf, 2 * (mass + c - np.sqrt(np.abs(square))), np.inf)
