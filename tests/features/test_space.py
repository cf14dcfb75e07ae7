import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.preprocessing import RobustScaler, StandardScaler, normalize

from kseed.api.prepare import prepare
from kseed.features.preparation import Preparation
from kseed.features.scaling import safe_unit
from kseed.tabular.table import is_ordinary

X = np.random.default_rng(0).lognormal(size=(101, 4)) * [1, 1e6, 1e-3, 1]


def space_of(values, weights=None, **options):
    return prepare(values, Preparation(weights=weights, **options)).space


def projected(values, scale="none", metric="euclidean", weights=None, fill=False):
    missing = "mean" if fill else "skip"
    return space_of(values, weights, scale=scale, metric=metric, missing=missing).project(values)


@pytest.mark.parametrize(
    ("scale", "peer"), [("standard", StandardScaler), ("robust", RobustScaler)]
)
@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_scales_match_scikit_learn_in_any_unit(scale, peer, unit):
    rows, expected = projected(X * unit, scale)[0], peer().fit_transform(X)
    np.testing.assert_allclose(rows - rows[0], expected - expected[0], atol=1e-11)
    directions = projected(X * unit, scale, "cosine")[0]  # here the offset matters
    np.testing.assert_allclose(directions, normalize(expected), atol=1e-11)


@pytest.mark.parametrize("scale", ["standard", "robust"])
def test_constant_columns_vanish_and_centers_come_back(scale):
    values = np.c_[X, np.full(len(X), 0.1), np.arange(len(X)) == 3]
    space = space_of(values, scale=scale)
    rows = space.project(values)[0]
    assert not rows[:, 4].any()
    assert rows[:, 5].std() == pytest.approx(1)
    np.testing.assert_allclose(space.restore(rows), values, rtol=1e-9, atol=1e-15)


def test_weights_scale_as_repeats_do():
    counts = np.arange(len(X)) % 4
    weighted = projected(X, "standard", weights=counts.astype(float))[0]
    repeated = projected(X.repeat(counts, axis=0), "standard")[0]
    np.testing.assert_allclose(weighted.repeat(counts, axis=0), repeated, atol=1e-12)


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
@pytest.mark.parametrize("unit", [1, 1e-250, 1e250])
def test_metrics_become_euclidean(metric, unit):
    rows = projected(X * unit, metric=metric)[0]
    np.testing.assert_allclose(
        cdist(rows, rows, "sqeuclidean") / 2, cdist(X, X, metric), atol=1e-12
    )


def test_rows_without_direction_are_unusable():
    values = np.array([[0.0, 0, 0], [0.1, 0.1, 0.1], [1, 2, 3]])
    assert projected(values, metric="cosine")[1].tolist() == [False, True, True]
    assert projected(values, metric="correlation")[1].tolist() == [False, False, True]


def test_blanks_are_skipped_or_take_the_mean():
    values = np.array([[1, np.nan], [3, 2], [8, 6]])
    assert projected(values)[1].tolist() == [False, True, True]
    assert projected(values, fill=True)[0][0].tolist() == [1, 4]
    assert projected(values, "standard")[0][1:].tolist() == [[-1, -1], [1, 1]]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_ordinary_values_need_no_unit_and_have_no_blank(dtype):
    values = np.tile(X[:, :1], (3000, 2)).astype(dtype)  # several blocks
    assert is_ordinary(values)
    for odd in (np.nan, np.inf, -np.inf):
        values[-1, 1] = odd
        assert not is_ordinary(values)


@pytest.mark.parametrize("exponent", range(-320, 301, 20))
def test_the_quick_check_agrees_with_the_full_one(exponent):
    values = X * 10.0**exponent
    assert safe_unit(lambda measure, _: measure(values, np.ones(len(X)))) == 1 or not is_ordinary(
        values
    )
