"""`spectral` on networks, beside igraph's Leiden and NetworKit's parallel Louvain (PLM)."""

from functools import partial
from pathlib import Path

import igraph
import networkit
import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score
from timing import best_time, print_table
from workloads import adjacency, network

import kseed

SIZES = [(8000, 53_000), (60_000, 310_000), (120_000, 1_040_000), (1_000_000, 10_200_000)]


def peers(matrix):
    """Their graphs are built before the clock starts, and kseed's is not."""
    ends = sparse.triu(matrix, 1).nonzero()
    theirs = igraph.Graph(matrix.shape[0], np.column_stack(ends))
    other = networkit.GraphFromCoo(tuple(own.astype(np.uint64) for own in ends), matrix.shape[0])
    return (
        theirs,
        lambda: theirs.community_leiden("modularity").membership,
        lambda: networkit.community.PLM(other).run().getPartition().getVector(),
    )


def ours(matrix, k=None):
    return kseed.fit_spectral(matrix, k, affinity=True).labels + 1


def quality(data):
    """Skipped nodes count as one more cluster."""
    table = []
    for path in sorted(data.glob("graphs/*.npz")):
        with np.load(path) as stored:
            matrix, truth = adjacency(stored["edges"], len(stored["y"])), stored["y"]
        graph, leiden, _ = peers(matrix)
        found = [ours(matrix), leiden(), ours(matrix, len(set(truth)))]
        agreements = [adjusted_mutual_info_score(truth, labels) for labels in found]
        table.append([*map(graph.modularity, found[:2]), *agreements])
        yield path.stem, f"{len(truth):,}", *(f"{score:.3f}" for score in table[-1])
    yield "mean", "", *(f"{score:.3f}" for score in np.mean(table, axis=0))


def speed(data):
    def graphs():
        for path in sorted(data.glob("graphs/*.npz")):
            with np.load(path) as stored:
                if len(stored["edges"]) >= 50_000:
                    yield path.stem, adjacency(stored["edges"], len(stored["y"]))
        for nodes, edges in SIZES:
            yield "generated", adjacency(network(nodes, edges)[0], nodes)

    ours(adjacency(network(*SIZES[2])[0], SIZES[2][0]))  # loads the kernels
    for name, matrix in graphs():
        graph, *others = peers(matrix)
        runs = [best_time(job, 7) for job in (partial(ours, matrix), *others)]
        times, scores = [run[0] for run in runs], [graph.modularity(run[1]) for run in runs]
        with_k = best_time(partial(ours, matrix, 10), 7)[0]
        ratios = times[1] / times[0], times[2] / times[0], times[1] / with_k
        yield name, f"{graph.ecount():,}", times[0], *ratios, *(f"{s:.3f}" for s in scores)


def run(data: Path) -> None:
    header = ["graph", "nodes", "modularity", "Leiden's", "AMI", "Leiden's", "AMI with k"]
    print_table("Networks: quality", header, quality(data))
    header = ["graph", "edges", "kseed s", "speed-up, Leiden", "speed-up, PLM", "Leiden, k = 10"]
    print_table("Networks: speed", [*header, "modularity", "Leiden's", "PLM's"], speed(data))
