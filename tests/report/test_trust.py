"""Stability, confidence and drift."""

import numpy as np
import pandas as pd
import pytest
from command import TRIANGLE, blobs
from hypothesis import given
from hypothesis import strategies as st
from segments import answers, people

import kseed
from kseed.report.stability import overlaps

PEOPLE, TRUTH = people()


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3)), min_size=1))
def test_overlaps_match_the_sets(pairs):
    labels, again = np.array(pairs).T
    for cluster, found in enumerate(overlaps(labels, again, np.ones(len(pairs)), 3)):
        own = labels == cluster
        best = max((own & (again == c)).sum() / (own | (again == c)).sum() for c in set(again))
        assert found == pytest.approx(best if own.any() else np.nan, nan_ok=True)


@pytest.mark.parametrize("fit", [kseed.fit_kmeans, kseed.fit_spectral])
def test_a_real_cluster_holds_and_slices_of_a_cloud_do_not(fit):
    found = fit(blobs(np.eye(2, 8) * 30, [400, 60])[0], 4, stability=True)
    real = found.labels[-1]
    assert found.stability[real] > 0.9 > 0.7 > np.delete(found.stability, real).mean()
    assert "Rely only on those that hold" in " ".join(found.notes)


def test_confidence_runs_from_the_border_to_the_center():
    line = np.r_[np.zeros(500), np.full(500, 10), 5, 2.5][:, None]
    assert kseed.fit_kmeans(line, 2).confidence[[0, -2, -1]] == pytest.approx(
        [1, 0, 2 / 3], abs=0.01
    )


def test_distances_are_those_to_the_centers():
    fit = kseed.fit_kmeans(X := np.r_[blobs(TRIANGLE, 20)[0], [[np.nan, 0]]], 3)
    np.testing.assert_allclose(fit.distance, np.linalg.norm(X - fit.centers[fit.labels], axis=1))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("drift") / "m.kseed"
    kseed.save_model(kseed.fit_kmeans(PEOPLE.join(answers(TRUTH)), 3), path)
    return kseed.load_model(path)


def next_month(seed, rows=300):
    frame, truth = people(rows, seed)
    return frame.join(answers(truth, seed=seed))


@pytest.mark.parametrize("rows", [1, 10, 3000])
def test_like_rows_raise_no_warning(saved, rows):
    assert sum(bool(saved.drift(next_month(seed, rows))) for seed in range(1, 11)) <= 1


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({"income": lambda frame: frame.income * 100}, "income has moved"),
        ({"visits": np.nan}, "visits is blank in 100%"),
        ({"answer_b": "mauve"}, "answer_b has moved: 100% of its values are new"),
    ],
)
def test_a_changed_column_is_named(saved, change, warning):
    notes = [n for n in saved.drift(next_month(1).assign(**change)) if "moved" in n or " is " in n]
    assert [note[: len(warning)] for note in notes] == [warning]


def test_profiles_of_wide_data_are_exact():
    frame = pd.DataFrame(np.random.default_rng(0).exponential(size=(3000, 400)) ** 3)
    fit = kseed.fit_kmeans(frame.add_prefix("gene"), 3)
    means = frame.groupby(fit.labels).mean()
    np.testing.assert_allclose(fit.profile().filter(like="gene"), means)


def test_described_columns_are_profiled_but_not_clustered():
    frame = PEOPLE.assign(churn=TRUTH == 2, plan=answers(TRUTH)["answer_a"])
    fit = kseed.fit_kmeans(frame, 3, describe=["churn", "plan"])
    np.testing.assert_array_equal(fit.labels, kseed.fit_kmeans(PEOPLE, 3).labels)
    for profile in fit.findings.profiles():
        own = frame[fit.labels == profile.cluster]
        assert profile.described["churn"] == pytest.approx(own.churn.mean())
        assert profile.described["plan"] == pytest.approx(dict(own.plan.value_counts(True)))


def test_a_profile_has_its_total_weight():
    fit = kseed.fit_kmeans(PEOPLE, 3, weights="visits")
    np.testing.assert_allclose(fit.profile()["weight"], PEOPLE.visits.groupby(fit.labels).sum())


def test_a_column_that_is_stuck_within_its_range_is_named(saved):
    assert "visits has moved: its mean is 65" in saved.drift(next_month(1).assign(visits=65))[-1]


@pytest.mark.parametrize("options", [{"outliers": "10%"}, {"weights": np.arange(600) % 4}])
def test_the_fitted_rows_are_never_unlike_themselves(options, tmp_path):
    kseed.save_model(kseed.fit_kmeans(PEOPLE, 3, **options), tmp_path / "m")
    assert "unlike" not in " ".join(kseed.load_model(tmp_path / "m").drift(PEOPLE))
