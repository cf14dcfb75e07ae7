"""Edits of a model, and refits from one."""

import json

import numpy as np
import pandas as pd
import pytest
from command import ROOT, blobs
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from segments import TICKETS

import kseed
from kseed.features.model_parts import parts_of
from kseed.labelling.cluster_map import ClusterMap

SQUARE = [[0, 0], [9, 0], [0, 9], [9, 9]]


def month(sizes, seed, centers=SQUARE):
    X, truth = blobs(centers, sizes, seed=seed)
    return pd.DataFrame({"age": 30 + 3 * X[:, 0], "income": 40_000 + 4000 * X[:, 1]}), truth


def saved(fit, folder):
    kseed.save_model(fit, folder / "m.kseed")
    return kseed.load_model(folder / "m.kseed")


@pytest.fixture
def model(tmp_path):
    return saved(kseed.fit_kmeans(month([200, 150, 100, 50], 0)[0], 4), tmp_path)


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=6))
def test_mergers_are_unions_under_the_lowest_number(pairs):
    found, graph = ClusterMap(), np.eye(8)
    for a, b in pairs:
        graph[a, b] = 1
        a, b = found.cluster_of(np.array([a, b]))
        found = found.edited(8, {}, [[a, b]]) if a != b else found
    parts = connected_components(graph, directed=False)[1]
    lowest = np.unique(parts, return_index=True)[1][parts]
    assert found.cluster_of(np.arange(-1, 8)).tolist() == [-1, *lowest]
    found.check(8)


def test_a_merger_keeps_the_first_name_and_an_empty_name_removes_one(model, tmp_path):
    edited = saved(model.edit({0: "A", 2: " B ", 3: "C"}).edit({0: ""}, [[1, 2, 3]]), tmp_path)
    assert edited.names == {1: "B"}
    assert model.names == {}
    assert repr(edited) == "A model of 2 clusters in 2 columns"
    assert model.edit(pd.Series(["A", "B"])).names == {0: "A", 1: "B"}


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"merge": [[0, 4]]}, "no cluster 4"),
        ({"merge": [[0, 0]]}, "two or more"),
        ({"merge": [0, 3]}, "two or more"),
        ({"name": {2: "Gone"}}, "merged into cluster 1"),
        ({"name": {0: "Two\nlines"}}, "one line"),
        ({"name": {0: "A", 3: "B"}, "merge": [[0, 3]]}, "two names"),
    ],
)
def test_a_bad_edit_names_its_cause(model, edit, cause):
    with pytest.raises(kseed.UsageError, match=cause):
        model.edit(merge=[[1, 2]]).edit(**edit)


@pytest.mark.parametrize("path", sorted((ROOT / "tests/features/models").glob("*.kseed")))
def test_released_models_can_be_edited(path, tmp_path):
    old = kseed.load_model(path)
    new = saved(old.edit({0: "First"}, [[0, 1]]), tmp_path)
    assert new.names == {0: "First"}
    (header, arrays), (new_header, new_arrays) = parts_of(old.model), parts_of(new.model)
    assert json.dumps(new_header | {"map": None}) == json.dumps(header | {"map": None})
    kept = arrays.keys() - {"map.numbers"}
    assert all(np.array_equal(arrays[name], new_arrays[name]) for name in kept)


def test_a_refit_keeps_numbers_mergers_and_names(model):
    later, truth = month([60, 110, 160, 210], 1)
    edited = model.edit({3: "Settled"}, [[1, 2]])
    fit = kseed.fit_kmeans(later, init=edited, stability=True, groups=2)
    assert (fit.labels == np.array([0, 1, 1, 3])[truth]).all()
    assert fit.profile().name.tolist()[-1] == "Settled"
    assert fit.clusters.tolist() == [0, 1, 3]
    assert fit.moves.tolist() == np.diag([60, 270, 0, 210]).tolist()
    assert fit.stability[fit.clusters].min() > 0.9
    assert not any("no longer fit" in note for note in fit.notes)


def test_no_border_runs_within_a_merger():
    X = np.r_[np.linspace(0, 10, 200), np.linspace(100, 101, 50)][:, None]
    first = kseed.fit_kmeans(X, 3)
    merged = kseed.SavedModel(first.model).edit(merge=[[0, 1]])
    assert first.confidence.min() < 0.1 < 0.9 < kseed.fit_kmeans(X, init=merged).confidence.min()


@pytest.mark.parametrize(
    "options",
    [{}, {"outliers": "5%"}, {"balance": "10%"}, {"metric": "cosine"}, {"weights": "w"}],
    ids=str,
)
def test_a_refit_on_the_same_rows_changes_nothing(options, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(size=(400, 4)), columns=list("abcw"))
    first = kseed.fit_kmeans(table, 5, **options)
    again = kseed.fit_kmeans(table, init=saved(first, tmp_path))
    assert (again.labels == first.labels).mean() > 0.99
    assert again.model.options == first.model.options
    assert kseed.fit_kmeans(table, 5, init=first, **options).cost == pytest.approx(again.cost)


@pytest.mark.parametrize("options", [{}, {"outliers": "none"}, {"balance": "1%"}], ids=str)
def test_a_refit_judges_outliers_anew(options, tmp_path):
    table = month(100, 0)[0]
    table.loc[0] = 1e4, 1e8
    first = kseed.fit_kmeans(table, 4)
    assert first.outlier_rows == 1
    for init in first, saved(first, tmp_path):
        assert kseed.fit_kmeans(table, init=init, **options).outlier_rows == (not options)
        assert not any("far from" in n for n in kseed.fit_kmeans(table[1:], init=init).notes)


def test_options_of_any_type_are_kept_and_may_be_repeated(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({1: rng.integers(50, size=400), 2: rng.random(400), 3: rng.random(400)})
    named = table.set_axis(list("abc"), axis=1)
    for rows, options in [
        (table, {"per": 1}),
        (named, {"raw": np.True_}),
        (named, {"columns": named.columns[:1], "describe": named.columns[1:]}),
    ]:
        model = saved(kseed.fit_kmeans(rows, 3, **options), tmp_path)
        assert kseed.fit_kmeans(rows, init=model, **options).model.options == model.model.options


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_moves_count_rows_by_both_labels(form):
    rng = np.random.default_rng(0)
    first, later = kseed.fit_kmeans(form(rng.random((300, 3))), 6), form(rng.random((500, 3)))
    fit = kseed.fit_kmeans(later, init=first)
    assert fit.moves.tolist() == pd.crosstab(first.assign(later), fit.labels).to_numpy().tolist()
    assert f"{500 - fit.moves.trace()} rows" in fit.notes[0]


def test_a_cluster_that_is_gone_or_far_may_need_a_new_name(model):
    named = model.edit({3: "Settled"})
    for later in month([90, 90, 90, 0], 1), month(90, 1, [*SQUARE[:3], [17, 17]]):
        notes = [n for n in kseed.fit_kmeans(later[0], init=named).notes if "no longer fit" in n]
        assert notes[0].startswith('Cluster 3 ("Settled")')


def test_a_refit_learns_new_categories_and_describes_as_before(tmp_path):
    table, truth = month(100, 0)
    table = table.assign(
        plan=np.array(["a", "b"])[truth % 2],
        town=np.array(["x", "y"])[truth // 2],
        name=[f"customer {n}" for n in range(400)],
    )
    first = kseed.fit_kmeans(table, 4, categories=["plan"], describe=["town"])
    later = table.assign(plan=table.plan.where(first.labels != 0, "new"), extra=1.5)
    fit = kseed.fit_kmeans(later[later.columns[::-1]], init=saved(first, tmp_path))
    assert (fit.labels == first.labels).all()
    assert fit.centers[0, fit.columns.index("plan")] == "new"
    assert fit.findings.profiles()[0].described == first.findings.profiles()[0].described
    assert fit.findings.profiles()[0].typical_id.startswith("customer")


def test_a_refit_of_topics_learns_new_words():
    rng = np.random.default_rng(0)
    topics = [["goal", "match", "team"], ["bank", "loan", "rate"], ["rain", "wind", "cloud"]]

    def texts(sizes, more=((), (), ())):
        truth = np.repeat(range(3), sizes)
        words = [
            " ".join(rng.choice([*topics[t], *more[t]], 8)) + f" {rng.integers(999)}" for t in truth
        ]
        return pd.DataFrame({"text": words}), truth

    first = kseed.fit_kmeans(texts([90, 60, 30])[0], 3, text="text")
    later, truth = texts([30, 60, 90], [["referee"], [], []])
    fit = kseed.fit_kmeans(later, init=first)
    assert (fit.labels == truth).all()
    assert "referee" in fit.model.center_columns


@pytest.mark.parametrize("k", ["auto", range(2, 30), 4])
def test_refits_encode_the_same_texts_as_the_fit_did(k, tmp_path):
    tickets = pd.read_csv(TICKETS)
    fit = first = kseed.fit_kmeans(tickets, k, text="message")
    for _ in range(2):
        fit = kseed.fit_kmeans(tickets, init=saved(fit, tmp_path))
        assert fit.cost == pytest.approx(first.cost)
        assert (fit.labels == first.labels).all()


def test_a_refit_does_without_a_column_that_was_described():
    frame = month([60, 110, 160, 210], 1)[0]
    first = kseed.fit_kmeans(frame.assign(visits=3, plan="a"), 4, describe=["visits", "plan"])
    fit = kseed.fit_kmeans(frame.assign(plan="a"), init=first)
    assert list(fit.findings.profiles()[0].described) == ["plan"]
    with pytest.raises(kseed.UsageError, match="seats"):
        kseed.fit_kmeans(frame, init=first, describe=["seats"])


def test_groups_list_no_number_that_a_merger_gave_up(model):
    later = month([60, 110, 160, 210], 1)[0]
    fit = kseed.fit_kmeans(later, init=model.edit(merge=[[1, 2]]), groups=2)
    assert sorted(c for group in fit.findings.groups for c in group.clusters) == [0, 1, 3]


def test_a_refit_of_dask_rows_equals_that_in_memory(model):
    import dask.dataframe as dd

    later = month([60, 110, 160, 210], 1)[0]
    fit = kseed.fit_kmeans(dd.from_pandas(later, 3), init=model.edit(merge=[[0, 3]]))
    whole = kseed.fit_kmeans(later, init=model.edit(merge=[[0, 3]]))
    assert np.array_equal(fit.labels.compute(), whole.labels)
    assert np.array_equal(fit.moves, whole.moves)


def test_what_a_refit_cannot_keep_is_refused(model):
    later = month(50, 1)[0]
    weighed = kseed.fit_kmeans(later, 4, weights=np.arange(200))
    for init, options, cause in [
        (model, {"k": 5}, "keeps the model's 4"),
        (model, {"scale": "robust"}, "Leave out `scale`"),
        (weighed, {}, "weights"),
        (kseed.fit_spectral(later, 4), {}, "model of k-means"),
    ]:
        with pytest.raises(kseed.UsageError, match=cause):
            kseed.fit_kmeans(later, init=init, **options)
    with pytest.raises(kseed.DataError, match="2 distinct rows"):
        kseed.fit_kmeans(pd.concat([later[:2]] * 5), init=model)


def test_nothing_speaks_of_a_number_that_a_merger_gave_up(model, tmp_path):
    fit = kseed.fit_kmeans(month(90, 1)[0], init=model.edit(merge=[[1, 2]]), stability=True)
    assert "Every cluster holds when the rows are resampled." in fit.notes
    fit.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "holds when the rows are resampled" in page
    assert "Why 3" in page
    assert "3 largest" not in page
    assert "3 clusters of 360 rows</caption>" in fit._repr_html_()


def coded(table, code, step=15):
    return table.assign(income=table.income.mask(table.index % step == 0, code))


@pytest.mark.parametrize("missing", [None, "mean"])
def test_a_refit_reads_a_new_code_as_a_blank(missing, tmp_path):
    model = saved(kseed.fit_kmeans(month(100, 0)[0], 4, missing=missing), tmp_path)
    later = month(100, 1)[0]
    fit, wanted = (kseed.fit_kmeans(coded(later, own), init=model) for own in (-999, np.nan))
    np.testing.assert_array_equal(fit.centers, wanted.centers)
    assert "-999 read as a blank" in fit.preparation["income"]
    assert (saved(fit, tmp_path).assign(coded(later, -999)) == wanted.labels).all()
    assert model.drift(coded(later, -999, 100))[-1].startswith("income has -999")


def test_a_code_that_was_fitted_as_a_number_stays_one(tmp_path):
    table = coded(month(100, 0)[0], -999)
    spread = table.assign(income=table.income - (table.index % 20 == 1) * 45_000)
    for first in kseed.fit_kmeans(table, 4, raw=True), kseed.fit_kmeans(spread, 4):
        assert not kseed.fit_kmeans(table, init=saved(first, tmp_path)).skipped_rows


@pytest.mark.parametrize(
    ("later", "warnings"),
    [
        (coded(month(90, 1)[0], np.nan, 3), ["income is blank in 33%"]),
        (coded(month(90, 1)[0], 123_456), ["These rows are unlike", "income has moved"]),
    ],
)
def test_a_refit_warns_as_assign_does(model, later, warnings):
    for notes in kseed.fit_kmeans(later, init=model).notes, model.drift(later):
        assert all(any(note.startswith(own) for note in notes) for own in warnings)


def test_a_refit_skips_blanks_if_the_model_did(model):
    later = coded(month(100, 1)[0], np.nan, 4)
    assert not kseed.fit_kmeans(later, 4).skipped_rows
    assert kseed.fit_kmeans(later, init=model).skipped_rows == later.income.isna().sum()
