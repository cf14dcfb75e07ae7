"""Graphs from neighbours: the classic Gaussian one, and one that tunes itself."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from ...neighbours.find import Neighbours
from ...runtime.arrays import Floats, Indices, Matrix
from ...runtime.errors import DataError
from ...runtime.notes import option
from ...runtime.threads import parallel_map, row_blocks
from .weighted import Graph, membership

_SCALE_NEIGHBOUR = 7  # sets a row's local scale, as in Zelnik-Manor and Perona (2004)
_ONE_WAY = 0.1  # of an edge that only one end asks for; at 0.5, ARI without k falls by 0.045
_HALVING_RANK = 3  # this neighbour has half the nearest's weight; a later one smooths farther
RANKED = 15  # neighbours that are ranked or compared: the default for wide rows
_VANISHED = 1e-12  # beside a diagonal of 1, no eigensolver could see such an edge
_FAINT = 1e-6  # the tail's height: enough to attach an outlier, too little to join clusters
_FARTHEST = 1e12  # in squared local scales; keeps the faintest edge within float32


def relative(weights: Floats) -> Floats:
    """Weights as multiples of a typical one, within a range where their products fit float32."""
    scaled: Floats = np.clip(weights / np.median(weights), 1e-8, 1e8)
    return scaled


def classic_graph(
    near: Neighbours, weights: Floats, sigma: float, mutual: bool, unit: float = 1
) -> Graph:
    """W(i,j) = wi·wj·exp(-d²/(2·sigma²)) on the neighbours' edges and on the diagonal.

    The rows were multiplied by `unit`, and `sigma` was not.
    """
    with np.errstate(all="ignore"):
        similarities = np.exp(near.distances / (sigma * unit) / (-2 * sigma * unit))
    similarities[~(similarities > _VANISHED)] = 0
    if similarities.any(axis=1).mean() < 0.5:
        typical = np.median(near.distances[:, 0]) ** 0.5 / unit
        raise DataError(
            f"With {option('sigma')} {sigma:g} most weights vanish: a typical row is {typical:.3g} "
            f"from its nearest neighbour. Raise {option('sigma')} to at least that, or leave it "
            "out."
        )
    similarities *= weights[:, None] * weights[near.nodes]
    edges = _directed(near.nodes, similarities)
    if near.nodes.shape[1] < len(weights) - 1:  # all pairs are symmetric already
        edges = edges.minimum(edges.T) if mutual else edges.maximum(edges.T)
    edges.eliminate_zeros()
    return Graph(edges, weights**2, weights)


def tuned_graph(near: Neighbours, weights: Floats, mutual: bool, shared: bool = False) -> Graph:
    """W(i,j) = wi·wj·exp(-d²/(si·sj)) for local scales s, and less on one-way edges.

    With `mutual`, only the one-way edges of a spanning tree stay, so that no node is cut off.
    With `shared`, each edge is multiplied by the share of neighbours that both its ends have
    (Jarvis and Patrick 1973). `weights` is (nodes,).
    """
    count = near.nodes.shape[1]
    rank = min(_SCALE_NEIGHBOUR, count) - 1
    scales = np.sqrt(near.distances[:, rank]) + np.finfo(float).tiny
    reaches = near.distances[:, -1].copy()
    similarities = np.empty(near.nodes.shape, np.float32)
    returned = np.empty(near.nodes.shape, bool)

    def weigh(at: slice) -> None:
        nodes, distances = near.nodes[at], near.distances[at]
        with np.errstate(over="ignore"):
            spans = np.minimum(distances / scales[at, None] / scales.take(nodes), _FARTHEST)
        # The faint tail never vanishes, so an outlier stays tied to what is nearest.
        closeness = np.exp(-spans) + _FAINT / (1 + spans)
        if shared:
            closeness *= _overlaps(near.nodes, at)
        returned[at] = distances <= reaches.take(nodes)
        shares = np.where(returned[at], 0.5, _ONE_WAY)  # each end of a mutual edge brings half
        similarities[at] = closeness * shares * weights[at, None] * weights.take(nodes)

    parallel_map(weigh, row_blocks(len(weights), count, 1 << 16))
    edges = _directed(near.nodes, similarities)
    if mutual:
        tree = -minimum_spanning_tree(-edges).astype(np.float32)
        edges.data *= returned.ravel()
        edges = edges.maximum(tree)
    # A row's repeats are its nearest neighbours. Without a loop they would pass for a lone outlier.
    loops = weights * np.clip(weights - 1, 0, count)
    return Graph(edges + edges.T, loops, weights)


def ranked_edges(neighbours: Indices, places: Indices) -> csr_array:
    """Symmetric weights that fall gently with a neighbour's rank, between the nodes' `places`."""
    nodes = places.take(neighbours[:, :RANKED])
    weights = 1 / (1 + np.arange(nodes.shape[1], dtype=np.float32) / _HALVING_RANK)
    members = membership(places, np.float32)
    edges = _directed(nodes, np.tile(weights, (len(nodes), 1)))
    edges.resize(members.shape)
    edges = members.T.tocsr() @ edges
    return edges + edges.T


def _overlaps(nodes: Indices, at: slice) -> Floats:
    """For each edge of these nodes, the share of its ends' nearest few that both have.

    Each end counts among its own. A chance edge between two clusters shares few.
    """
    own = np.column_stack([np.arange(at.start, at.stop, dtype=nodes.dtype), nodes[at, :RANKED]])
    theirs = nodes[:, :RANKED][nodes[at]].reshape(len(own), -1)
    common = np.zeros(theirs.shape, bool)
    for column in own.T:
        common |= theirs == column[:, None]
    shares: Floats = (common.reshape(*nodes[at].shape, -1).sum(axis=2) + 1) / own.shape[1]
    return shares


def _directed(nodes: Indices, values: Matrix) -> csr_array:
    """The edges from each node to its neighbours."""
    starts = np.arange(0, nodes.size + 1, nodes.shape[1], dtype=np.min_scalar_type(-nodes.size - 1))
    return csr_array((values.ravel(), nodes.ravel(), starts), (len(nodes), len(nodes)))
