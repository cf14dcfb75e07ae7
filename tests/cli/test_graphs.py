"""Graphs and distances that users bring to `spectral`."""

from pathlib import Path

import numpy as np
import pytest
from command import TRIANGLE, blobs, run, save_csv, save_npy
from plain_kmeans import same_groups
from scipy.spatial.distance import cdist

TEAMS = [(f"{team}{i}", f"{team}{j}") for team in "abc" for i in range(6) for j in range(i)]
EDGES = [*TEAMS, ("a0", "b0"), ("b1", "c1")]
X, TRUTH = blobs(TRIANGLE, 20)


def clusters_by_node(*words):
    header, *rows = run("spectral", *words, "--affinity", "--out", "-").out.split()
    assert header == "node,cluster"
    return dict(row.split(",") for row in rows)


@pytest.mark.parametrize("header", ["source,target", None])
def test_an_edge_list_names_its_nodes_in_order_of_first_mention(header):
    lines = [header] * bool(header) + [",".join(edge) for edge in EDGES]
    Path("edges.csv").write_text("\n".join(lines) + "\n")
    found = clusters_by_node("edges.csv")
    assert list(found) == list(dict.fromkeys(node for edge in EDGES for node in edge))
    assert len({(node[0], cluster) for node, cluster in found.items()}) == 3
    assert len(set(found.values())) == 3


def test_weights_decide_where_a_ring_is_cut():
    ring = [(f"n{i}", f"n{(i + 1) % 12}", 0.01 if i in (2, 8) else 1) for i in range(12)]
    found = clusters_by_node(save_csv("edges.csv", "from,to,weight", ring), "-k", 2)
    assert [node for node in found if found[node] == found["n3"]] == [f"n{i}" for i in range(3, 9)]


def test_a_bad_edge_is_located():
    data = save_csv(
        "edges.csv", "from,to,weight", [(a, b, 1) for a, b in EDGES] + [("a0", "c0", -2)]
    )
    assert "'-2'" in run("spectral", data, "--affinity", code=1).err


def test_distances_need_their_own_option():
    data = save_npy("distances.npy", cdist(X, X))
    assert "--metric precomputed" in run("spectral", data, "-k", 3, "--affinity", code=1).err
    assert same_groups(run("spectral", data, "--metric", "precomputed").labels, TRUTH)


def test_distances_may_have_a_header_and_similarities_are_refused():
    header = ",".join(f"site{i}" for i in range(len(X)))
    data = save_csv("distances.csv", header, cdist(X, X).round(3))
    assert same_groups(run("spectral", data, "-k", 3, "--metric", "precomputed").labels, TRUTH)
    data = save_npy("alike.npy", np.exp(-cdist(X, X)))
    assert "--affinity" in run("spectral", data, "--metric", "precomputed", code=1).err
