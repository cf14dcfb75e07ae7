"""Which columns count, and which keep their proportions."""

import numpy as np
import pandas as pd
import pytest
from command import blobs
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2, chi2_contingency, entropy
from segments import answers, ari

import kseed
from kseed.features.relevance import _shared_information, have_own_groups

TRUTH = np.arange(600) % 3


@given(st.integers(0, 2**32 - 1))
def test_shared_information_is_the_g_statistic_beyond_chance(seed):
    rng = np.random.default_rng(seed)
    first = np.arange(400) % 4
    second = np.where(rng.random(400) < rng.uniform(0, 0.8), first, rng.integers(5, size=400))
    codes = np.c_[first, np.unique(second, return_inverse=True)[1]]
    test = chi2_contingency(pd.crosstab(first, second), lambda_="log-likelihood")
    expected = max(0, test.statistic - chi2.isf(0.001, test.dof)) / 800 / entropy([1] * 4)
    assert _shared_information(codes, np.arange(2))[0][0, 1] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("law", ["normal", "uniform", "exponential", "lognormal"])
def test_one_peak_has_no_groups_even_when_rounded(law):
    values = getattr(np.random.default_rng(0), law)(size=(40, 500))
    assert have_own_groups(np.r_[values, (10 * values).round()]).sum() <= 1


def test_independent_columns_count_if_they_have_groups_of_their_own():
    X, truth = blobs([[a, b] for a in (0, 9, 18) for b in (0, 9)], 60)
    noise = np.random.default_rng(1).normal(30, 4, len(X))
    fit = kseed.fit_kmeans(pd.DataFrame({"age": X[:, 0], "pay": 900 * X[:, 1], "calls": noise}), 6)
    assert ari(truth, fit.labels) > 0.95
    assert ["weight" in done for done in fit.preparation.values()] == [False, False, True]


def test_without_any_evidence_all_columns_count():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=[*"abc"])
    assert set(kseed.fit_kmeans(noise, 4).preparation.values()) == {"scaled"}


def test_a_few_categories_count_among_many_numbers_but_a_lone_one_stays_out():
    noise = np.random.default_rng(0).normal(size=(600, 14)) * np.arange(1, 15) ** 2
    numbers = pd.DataFrame(noise, columns=[*"abcdefghijklmn"])
    assert ari(TRUTH, kseed.fit_kmeans(numbers.join(answers(TRUTH, 3)), 3).labels) > 0.85
    assert "answer_a" not in kseed.fit_kmeans(numbers.join(answers(TRUTH, 1)), 3).columns


def panel(values):
    return pd.DataFrame(values, columns=[f"{chr(65 + c % 26)}G{c}X" for c in range(len(values.T))])


def counts(level=0.0, boost=4):
    rng = np.random.default_rng(0)
    rates = rng.uniform(1, 2, 60) * np.where(np.arange(60) // 8 == TRUTH[:, None], boost, 1)
    return rng.poisson(rates * rng.lognormal(0, level, (len(TRUTH), 1)))


def test_a_panel_in_logarithms_is_left_as_it_is():
    fit = kseed.fit_kmeans(panel(np.log1p(counts())), 3)
    assert set(fit.preparation.values()) == {"as it is"}
    assert ari(TRUTH, fit.labels) > 0.95


def test_a_panel_of_raw_amounts_gets_one_logarithm_and_one_scale():
    amounts = np.exp(1.5 * blobs(np.eye(3).repeat(10, axis=1), 200)[0])
    numbers = kseed.fit_kmeans(panel(amounts), 3).model.space.numbers
    assert numbers.log_offset.all()
    assert np.ptp(numbers.log_offset) == np.ptp(numbers.scale) == 0


def test_clusters_that_differ_only_in_level_point_to_another_metric():
    def points_there(table, **options):
        return any("`metric=" in note for note in kseed.fit_kmeans(table, 3, **options).notes)

    assert points_there(panel(counts(level=1.0, boost=1.5)))
    assert not points_there(panel(counts(level=1.0, boost=1.5)), metric="euclidean")
    assert not points_there(panel(counts()))
