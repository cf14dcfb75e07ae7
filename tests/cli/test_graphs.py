"""Graphs and distances that users bring to `spectral`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import TRIANGLE, blobs, run, save_csv, save_npy
from plain_kmeans import same_groups
from scipy.spatial.distance import cdist

from kseed import DataError, UsageError, fit_spectral, save_model
from kseed.tabular.graphs import read_graph
from kseed.tabular.sources.source import open_source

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


def planted(groups=3, size=30):
    rng, group = np.random.default_rng(0), np.arange(groups * size) % groups
    chances = np.where(group[:, None] == group, 0.4, 0.01)
    return pd.DataFrame(np.argwhere(np.triu(rng.random(chances.shape) < chances, 1)))


LINKS = planted().set_axis(["a", "b"], axis=1)
TIMES = 1_100_000_000 + 1000 * np.arange(len(LINKS))
WRITTEN = {
    "an index": LINKS.to_csv(),
    "an index and numbers for names": planted().to_csv(),
    "Gephi": LINKS.set_axis(["Source", "Target"], axis=1)
    .assign(Type="Undirected", Id=LINKS.index, Label="", Weight=2)
    .to_csv(index=False),
    "ends that come last": pd.DataFrame(
        {"sent": "2024-01-31", "id": LINKS.index, "to_node": LINKS.b, "from_node": LINKS.a}
    ).to_csv(index=False),
    "NetworkX": "".join(f"{a} {b} {{}}\n" for a, b in LINKS.values),
    "NetworkX with attributes": "".join(
        f"{a} {b} { {'kind': 'a, b', 'weight': np.float64(2)} if a % 2 else {'weight': 2} }\r\n"
        for a, b in LINKS.values
    ),
    "SNAP": "# A graph\n# FromNodeId\tToNodeId\n"
    + LINKS.to_csv(sep="\t", index=False, header=False),
    "SNAP with times": LINKS.assign(t=TIMES).to_csv(sep=" ", index=False, header=False),
    "KONECT": "% sym\n" + LINKS.assign(w=1, t=TIMES).to_csv(sep=" ", index=False, header=False),
    "a date first": LINKS.assign(sent="2024-01-31")[["sent", "a", "b"]].to_csv(index=False),
    "a weight first": LINKS.assign(weight=2)[["weight", "a", "b"]].to_csv(index=False),
    "the edge's number first": LINKS.add_prefix("user_").rename_axis("id").to_csv(),
    "a node called id": LINKS.set_axis(["id", "friend_id"], axis=1).assign(n=1).to_csv(index=False),
    "calls that start and end": LINKS.assign(start="2024-01-31", end="2024-02-01").to_csv(
        index=False
    ),
    "a payment's number first": LINKS.set_axis(["one", "other"], axis=1)
    .rename_axis("txn")
    .to_csv(),
    "lengths": LINKS.assign(distance=1 + 99 * (LINKS.a % 3 != LINKS.b % 3)).to_csv(index=False),
    "named dates": LINKS.assign(date="2024-01-31").to_csv(index=False),
}


@pytest.mark.parametrize("writer", WRITTEN)
def test_edge_lists_as_programs_write_them(writer):
    Path("edges.txt").write_text(WRITTEN[writer], newline="")
    with open_source("edges.txt") as source:
        fit = fit_spectral(read_graph(source), affinity=True)
    assert same_groups(fit.labels, np.array(fit.nodes, int) % 3)
    assert fit.graph.network.edges == len(LINKS)
    assert fit.modularity == pytest.approx(fit_spectral(LINKS, affinity=True).modularity)


def test_the_summary_names_the_columns_and_the_best_connected_nodes():
    rows = [(a, b, 9 if "b3" in (a, b) else 1, "x") for a, b in EDGES]
    summary = run("spectral", save_csv("e.csv", "u,v,calls,kind", rows), "--affinity").err
    assert "18 nodes and 47 edges" in summary
    assert "The edges join u and v, weighted by calls.\nLeft out: kind." in summary
    assert "come from communities" in summary
    assert "3 clusters (modularity 0." in summary
    assert "33%  b3, " in summary


@pytest.mark.parametrize(
    ("names", "nodes"),
    [("userId,movieId", 100), ("student,course", 100), ("source,target", 60), ("id1,id2", 60)],
)
def test_the_same_number_in_two_kinds_of_column_is_two_nodes(names, nodes):
    rows = np.random.default_rng(0).integers([60, 40], size=(900, 2))
    found = clusters_by_node(save_csv("e.csv", names, rows), "-k", 2)
    assert len(found) == nodes
    assert nodes == 60 or f"{names.split(',')[1]}:7" in found


@pytest.mark.parametrize("names", ["follower,followed", "recipient_id,sender_id"])
def test_two_roles_of_one_kind_of_node_stay_one(names):
    rows = np.random.default_rng(0).integers(60, size=(900, 2))
    graph = graph_in(pd.DataFrame(rows, columns=names.split(",")).to_csv(index=False))
    assert (graph.rows, graph.notes) == (60, ())


@pytest.mark.parametrize("seed", range(4))
def test_kinds_with_their_own_ranges_are_two_with_few_loops(seed):
    rows = np.random.default_rng(seed).integers([300, 60], size=(500, 2))
    graph = graph_in(pd.DataFrame(rows, columns=["customer_id", "store_id"]).to_csv(index=False))
    assert graph.rows == len(set(rows[:, 0])) + len(set(rows[:, 1]))
    assert "name the columns source and target" in graph.notes[0]


@pytest.mark.parametrize(
    "rows",
    [
        (60 * np.random.default_rng(0).random((900, 2)) ** 2).astype(int),
        [(node, (node - 1) // 5) for node in range(1, 60)],
    ],
    ids=["the same hubs at both ends", "a hierarchy"],
)
def test_ends_that_are_guessed_to_be_one_kind_get_a_note(rows):
    graph = graph_in(pd.DataFrame(rows, columns=["writer", "reader"]).to_csv(index=False))
    assert graph.rows == 60
    assert "put a letter before the numbers of one" in graph.notes[0]


def test_a_table_of_measurements_is_no_edge_list():
    data = save_csv("points.csv", "a,b,c,d", np.random.default_rng(0).random((30, 4)))
    assert "if the rows are points" in run("spectral", data, "--affinity", code=1).err


def test_a_large_report_has_eigenvalues_only_if_they_were_needed():
    pairs = np.arange(600).reshape(-1, 2)
    words = "spectral", save_csv("e.csv", "a,b", pairs), "--affinity", "--json"
    assert "eigenvalues" not in run(*words).report
    assert len(run(*words, "--embedding", "v.npy").report["eigenvalues"]) == 300


def test_the_first_edge_above_three_columns_of_words_is_no_header():
    Path("edges.csv").write_text("".join(f"{a},{b},friend\n" for a, b in EDGES))
    assert "47 edges" in run("spectral", "edges.csv", "--affinity").err


PAIRS = np.kron(np.eye(2), np.ones((3, 3)))


@pytest.mark.parametrize("corner", [None, "id"])
def test_a_matrix_may_have_numbers_for_labels(corner):
    ids = ["101", "205", "307", "410", "511", "620"]
    pd.DataFrame(PAIRS, ids, ids).rename_axis(corner).to_csv("m.csv")
    assert clusters_by_node("m.csv") == dict(zip(ids, "000111", strict=True))


def test_a_blank_in_a_matrix_names_no_option_that_was_not_given():
    pd.DataFrame(PAIRS, columns=list("abcdef")).replace(0, np.nan).to_csv("m.csv", index=False)
    assert "Write 0 for no link" in run("spectral", "m.csv", "--affinity", code=1).err


def test_a_graph_has_no_model_to_save():
    with pytest.raises(UsageError, match="no model"):
        save_model(fit_spectral(PAIRS, affinity=True), "m.kseed")


def graph_in(text):
    Path("graph.csv").write_text(text)
    with open_source("graph.csv") as source:
        return read_graph(source)


@pytest.mark.parametrize(
    ("text", "nodes", "is_list"),
    [
        ("1,2\n2,3\n", 3, True),
        ("a,b\n1,2\n3,4\n", 4, True),
        ("1,2,0.5\n2,3,1\n3,4,2\n", 4, True),
        ("0,1\n1,0\n", 2, False),
        ("0,1,1\n1,0,3\n1,3,0\n", 3, False),
        ("5,1,2\n1,4,0\n2,0,3\n", 3, False),
        ("1,0.5\n0.4,1\n", 2, False),
    ],
)
def test_a_few_edges_are_told_from_a_small_matrix(text, nodes, is_list):
    graph = graph_in(text)
    assert (graph.rows, graph.is_sparse) == (nodes, is_list)


@pytest.mark.parametrize(
    ("first", "others", "nodes"),
    [
        ("u8,u9", "u1,u2 u2,u3", 5),
        ("employee,manager", "Ann,Bo Bo,Cy", 3),
        ("user,friend", "ann,bo bo,cy", 3),
        ("Gene1,Gene2", "Tp53,Myc2 Myc2,Kras4", 3),
    ],
)
def test_a_first_edge_that_stands_alone_is_told_from_a_header(first, others, nodes):
    assert graph_in("\n".join([first, *others.split()])).rows == nodes


def test_a_first_row_that_could_be_either_stops_the_run():
    with pytest.raises(DataError, match="--header or --no-header"):
        graph_in("yan,zed\nann,bo\nbo,cy\n")
    assert len(clusters_by_node("graph.csv", "--no-header", "-k", 2)) == 5


def test_edges_that_are_taken_for_points_get_a_hint():
    edges = pd.DataFrame({"Source": [*"abcdef"], "Target": [*"uvwxyz"], "weight": np.arange(6) / 2})
    edges.to_csv("edges.csv", index=False)
    assert "spectral with --affinity" in run("kmeans", "edges.csv", "-k", 2).err
    assert "--affinity" not in run("kmeans", "edges.csv", "-k", 2, "--columns", "weight").err
    with pytest.raises(DataError, match="network's edges"):
        fit_spectral(edges[["Source", "Target"]], 2)


def test_a_whole_number_is_one_node_however_its_column_is_typed():
    graph = graph_in("source,target\n7,51.0\n51,007\n100000,7.0\n1.5,1e+05\n1.50,1.000\n")
    assert list(graph.side["node"]) == ["7", "51", "007", "100000", "1.5", "1.50", "1.000"]
    assert len(fit_spectral(LINKS.astype({"b": float}), affinity=True).nodes) == 90


CELLS = {
    "one": LINKS.a,
    "other": LINKS.b,
    "who": "p" + LINKS.a.astype(str),
    "whom": "p" + LINKS.b.astype(str),
    "own_id": LINKS.a,
    "pal_id": LINKS.b,
    "txn": LINKS.index,
    "via": np.where(LINKS.index % 2, "sms", "voice"),
    "item": "i" + (LINKS.b % 40).astype(str),
    "plays": LINKS.b,
    "stars": LINKS.a % 5,
    "marks": LINKS.a,
    "likes": LINKS.b % 5,
}


@pytest.mark.parametrize(
    ("names", "ends"),
    [
        ("txn,who,whom,stars", ("who", "whom")),
        ("own_id,who,pal_id,whom", ("own_id", "pal_id")),
        ("via,who,whom,stars", ("who", "whom")),
        ("who,via,whom", ("who", "whom")),
        ("own_id,item,plays", ("own_id", "item")),
        ("who,item,stars,likes", ("who", "item")),
        ("who,item,marks,plays", ("who", "item")),
    ],
)
def test_the_ends_are_the_columns_that_share_their_values(names, ends):
    edges = pd.DataFrame(CELLS)[names.split(",")]
    assert graph_in(edges.to_csv(index=False)).columns[:2] == ends
