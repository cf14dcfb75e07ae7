"""Which columns count, and which keep their proportions."""

import numpy as np
import pandas as pd
import pytest
from command import blobs
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2, chi2_contingency, entropy
from segments import answers, ari, people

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


def independent(rows=800):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 4)), columns=[*"abcd"])


ALONG = np.random.default_rng(1).uniform(0, 1, 800)
NO_EVIDENCE = {
    "another currency": lambda t: t.assign(euros=(0.9 * t.a).round(2)),
    "a cap": lambda t: t.assign(months=(50 + 15 * t.a).clip(upper=72), a=ALONG),
    "a diagonal region": lambda t: t.assign(lat=40 + ALONG, lon=5 + ALONG + 0.1 * ALONG[::-1]),
    "shared blanks": lambda t: t.assign(a=t.a.mask(ALONG < 0.2), b=t.b.mask(ALONG < 0.2)),
}


@pytest.mark.parametrize("name", NO_EVIDENCE)
def test_an_accident_of_the_table_takes_no_weight_from_other_columns(name):
    fit = kseed.fit_kmeans(NO_EVIDENCE[name](independent()), 4)
    assert not any("weight" in done for done in fit.preparation.values())


def test_a_polarised_rating_has_groups():
    table = independent().assign(answer=np.array([1, 2, 6, 7])[np.arange(800) % 4])
    fit = kseed.fit_kmeans(table.assign(b=table.a + 2 * table.b), 2)
    assert "weight" not in fit.preparation["answer"]
    assert "weight" in fit.preparation["c"]


def test_weights_and_copies_are_no_evidence():
    table = independent(600).assign(a=9 * TRUTH + ALONG[:600])
    expected = kseed.fit_kmeans(table, 3).preparation
    assert expected["b"] == "scaled, weight 0.001"
    assert kseed.fit_kmeans(table, 3, weights=1 + ALONG[:600] / 50).preparation == expected
    assert kseed.fit_kmeans(pd.concat([table] * 5), 3).preparation == expected


def test_the_order_of_many_columns_does_not_change_their_weights():
    X = np.c_[
        blobs(np.eye(3).repeat(3, axis=1) * 2, 200)[0], blobs(np.zeros((1, 90)), 600, 1, 1)[0]
    ]
    table = panel(X * np.logspace(0, 6, 99))
    weights = [kseed.fit_kmeans(own, 3).preparation for own in (table, table.iloc[:, ::-1])]
    assert weights[0] == weights[1]


def test_a_category_that_was_named_counts():
    table = independent(600).assign(a=9 * TRUTH + ALONG[:600], desk=(ALONG[200:] * 3).astype(int))
    assert "weight" not in kseed.fit_kmeans(table, 3, categories=["desk"]).preparation["desk"]


def test_a_common_last_word_is_no_unit():
    table = independent().add_suffix("_score") * [1, 2, 3, 5]
    assert set(kseed.fit_kmeans(table, 2).preparation.values()) == {"scaled"}


def test_one_refund_does_not_weaken_a_logarithm():
    table = np.exp(1.5 * independent() + 5)
    changed = table.assign(a=table.a.mask(table.index == 0, -1500))
    before, after = (kseed.fit_kmeans(own, 3).model.space.numbers for own in (table, changed))
    np.testing.assert_allclose(after.log_offset, before.log_offset, rtol=0.5)


@pytest.mark.parametrize("values", [3, 40])
@pytest.mark.parametrize("coarser", [1, 2])
def test_a_category_and_its_repeat_count_as_a_lone_one(values, coarser):
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.normal(size=(900, 3)), columns=["age", "spend", "visits"])
    codes = rng.integers(values, size=900)
    frame = numbers.assign(
        country=[f"country {code}" for code in codes],
        currency=[f"money {code // coarser}" for code in codes],
    )
    labels = kseed.fit_kmeans(frame, 3).labels
    assert ari(codes, labels) < 0.02 and ari(kseed.fit_kmeans(numbers, 3).labels, labels) > 0.8


def test_categories_that_only_repeat_each_other_leave_the_clusters_alone():
    frame, truth = people()
    plans = np.random.default_rng(1).integers(4, size=len(truth))
    frame = frame.join(answers(truth, 2)).assign(
        plan=[f"plan {own}" for own in plans], label=np.array(list("wxyz"))[plans]
    )
    fit = kseed.fit_kmeans(frame, 6)
    assert ari(plans, fit.labels) < 0.02 and ari(truth, fit.labels) > 0.5


def test_the_logarithm_of_a_count_shows_no_groups():
    table = independent().assign(orders=np.random.default_rng(0).geometric(0.3, 800))
    assert not any("weight" in done for done in kseed.fit_kmeans(table, 3).preparation.values())
