"""Ward's merges: join the two clusters whose union raises the cost least, and repeat."""

import numpy as np

from ...runtime.arrays import Floats, Indices

TINY = 1e-30  # stands in for the weight of an empty cluster


def merge_costs(distances: Floats, masses: Floats) -> Floats:
    """The rise in cost for each pair of clusters, from their centers' squared distances."""
    inverse = 1 / (masses + TINY)
    rises: Floats = distances / (inverse[..., None] + inverse[..., None, :])
    size = masses.shape[-1]
    rises.reshape(-1, size * size)[:, :: size + 1] = np.inf
    return rises


def merged(distances: Floats, masses: Floats, k: int) -> Indices:
    """For each of several clusterings, which of k clusters each of its own goes into."""
    (count, size), rises = masses.shape, merge_costs(distances, masses)
    each, masses, flat = np.arange(count), masses + TINY, rises.reshape(count, -1)
    homes = np.tile(np.arange(size), (count, 1))
    for left in range(size - k - 1, -1, -1):
        kept, gone = np.divmod(flat.argmin(axis=1), size)
        np.copyto(homes, kept[:, None], where=homes == gone[:, None])
        if not left:
            break
        # Lance and Williams's update. It keeps infinite what was so for either cluster.
        first, second = masses[each, kept][:, None], masses[each, gone][:, None]
        rise = (masses + first) * rises[each, kept] + (masses + second) * rises[each, gone]
        rise -= masses * rises[each, kept, gone][:, None]
        first += second
        rise /= masses + first
        masses[each, kept] = first[:, 0]
        rises[each, kept] = rises[each, :, kept] = rise
        rises[each, gone] = rises[each, :, gone] = np.inf
    numbers: Indices = (homes == np.arange(size)).cumsum(axis=1) - 1
    return numbers[each[:, None], homes]


def merged_by_sums(gram: Floats, masses: Floats, k: int, spherical: bool) -> Indices:
    """The same from the products of the clusters' weighted sums.

    On the sphere, a cluster resists a turn by the length of its sum, so that is its mass.
    """
    if spherical:
        masses = np.sqrt(np.abs(gram.diagonal(axis1=1, axis2=2)))
    inverse = (masses > 0) / (masses + TINY)
    products = gram * inverse[:, None] * inverse[..., None]
    lengths = products.diagonal(axis1=1, axis2=2)
    return merged(lengths[:, None] + lengths[..., None] - 2 * products, masses, k)
