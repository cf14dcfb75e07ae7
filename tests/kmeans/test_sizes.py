"""Size limits against exact solvers, in memory and in shards."""

import itertools

import numpy as np
import pytest
from command import TRIANGLE, blobs
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, sparse
from shards import in_shards

import kseed
from kseed.geometry.nearest.priced import priced_centers
from kseed.geometry.points import Points
from kseed.kmeans.dataset import MemoryPoints, Sample
from kseed.kmeans.plan import Plan
from kseed.kmeans.sizes import fit as sizes_fit
from kseed.kmeans.sizes.limits import PackingError, fitting_k
from kseed.kmeans.sizes.transport import transport
from kseed.kmeans.solve import solve, solve_fewest
from kseed.labelling.centers import Priced
from kseed.runtime.compiled import loops
from kseed.runtime.errors import DataError, UsageError

X = blobs(TRIANGLE, [150, 60, 30], 2)[0]
SEEDS = st.integers(0, 10_000)


def in_memory(rows, weights=None):
    weights = np.ones(len(rows)) if weights is None else np.asarray(weights, float)
    return MemoryPoints(Sample(Points(rows, weights)))


def fit(data, k, **plan):
    return solve(data, k, Plan(**plan), np.random.default_rng(0))


def squares(rows, centers):
    return ((rows[:, None] - centers) ** 2).sum(axis=2)


def least_cost(costs, weights, low, high):
    """By linear programming, whose optimum has whole rows where all weigh 1."""
    count, k = costs.shape
    loads = sparse.kron(np.ones((1, count)), sparse.eye(k))
    once = sparse.kron(sparse.eye(count), np.ones((1, k)))
    return optimize.milp(
        costs.ravel(), constraints=[(loads, low, high), (once, weights, weights)]
    ).fun


@pytest.fixture
def borders(monkeypatch):
    """A few hundred rows are then too many to share out at once."""
    monkeypatch.setattr(sizes_fit, "_FEWEST_ROWS", 60)
    monkeypatch.setattr(sizes_fit, "_ROWS_EACH", 15)
    monkeypatch.setattr(sizes_fit, "_SEARCH_ROWS_EACH", 15)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(SEEDS, st.integers(1, 150), st.integers(1, 7), st.booleans())
def test_transport_is_the_cheapest_from_any_prices(seed, count, k, weighted):
    rng = np.random.default_rng(seed)
    rows, centers = np.split(rng.normal(size=(count + k, 1 + seed % 9)).round(seed % 4), [count])
    weights = rng.lognormal(size=count) if weighted else np.ones(count)
    low, high = weights.sum() / k * np.array([rng.choice([0, 0.8, 1]), rng.choice([1, 1.2, k])])
    limits, prices = (np.full(k, low), np.full(k, high)), rng.normal(size=k)
    shares = transport(rows, weights, centers, limits, prices, np.zeros(count, int))
    costs, loads = squares(rows, centers), np.bincount(shares.labels, shares.masses, k)
    assert low - 1e-9 <= loads.min() <= loads.max() <= high + 1e-9
    assert np.bincount(shares.rows, shares.masses) == pytest.approx(weights)
    assert shares.totals.cost == pytest.approx(least_cost(costs, weights, low, high), abs=1e-6)
    costs += shares.prices
    assert costs[shares.rows, shares.labels] == pytest.approx(costs.min(axis=1)[shares.rows])


def assert_cheapest(rows, found, labels, low, high):
    sizes, costs = np.bincount(labels), squares(rows, found.centers)
    assert low <= sizes.min() <= sizes.max() <= high
    assert found.masses == pytest.approx(sizes)
    assert found.cost == pytest.approx(costs[np.arange(len(rows)), labels].sum(), abs=1e-6)
    assert found.cost == pytest.approx(least_cost(costs, 1, low, high), abs=1e-6)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(SEEDS, st.integers(8, 80), st.integers(2, 6), st.sampled_from(["swap", "kmeans2"]))
def test_labels_are_the_cheapest_within_the_limits(seed, count, k, refine):
    rng = np.random.default_rng(seed)
    rows = rng.lognormal(size=(count, 2)).round(seed % 3)
    low, high = (
        int(rng.integers(1, count // k + 1)),
        int(rng.integers(-(-count // k), count // 2 + 2)),
    )
    found = fit(in_memory(rows), k, min_size=low, max_size=high, refine=refine)
    assert_cheapest(rows, found, found.labels, low, high)


@pytest.mark.parametrize("digits", [0, 9])
@pytest.mark.parametrize("limits", [(100, 100), (70, 600), (1, 120)])
def test_many_rows_get_the_cheapest_labels_from_their_borders(limits, digits, borders):
    rows = blobs([*TRIANGLE, [90, 0]], [400, 110, 60, 30], 2)[0].round(digits)
    found = fit(in_memory(rows), 6, min_size=limits[0], max_size=limits[1])
    assert_cheapest(rows, found, found.labels, *limits)


@pytest.mark.parametrize("many", [False, True])
@pytest.mark.parametrize("digits", [0, 9])
def test_prices_and_exceptions_label_shards_in_any_numbering(digits, many, request):
    if many:
        request.getfixturevalue("borders")
    rows = X.round(digits)
    weights = np.arange(243) % 100 != 7  # rows without weight are no points, but have a number
    padded = np.zeros((243, 2))
    padded[weights] = rows
    with in_shards(padded, weights) as data:
        found = fit(data, 4, balance=0)
    for order in map(np.array, [(0, 1, 2, 3), (3, 2, 1, 0)]):
        labels = order[
            priced_centers(padded, found.centers[order], found.rule.prices[order]).labels
        ]
        labels[found.exceptions[0]] = found.exceptions[1]
        assert_cheapest(rows, found, labels[weights], 60, 60)
    assert len(found.exceptions[0]) < 30


def test_prices_repeat_the_labels_of_distinct_rows():
    found = fit(in_memory(X), 8, balance=0)
    labels, distances = priced_centers(X, found.centers, found.rule.prices)
    assert labels.tolist() == found.labels.tolist()
    assert distances.sum() == pytest.approx(found.cost)


def test_slack_limits_change_nothing():
    found, free = fit(in_memory(X), 3, min_size=5, max_size=200), fit(in_memory(X), 3)
    assert not isinstance(found.rule, Priced)
    assert np.array_equal(found.centers, free.centers)


@pytest.mark.parametrize("counts", [[70, 10, 10], [90, 0, 0], [9000, 0, 1]])
def test_equal_rows_are_parted(counts, borders):
    rows = np.repeat([[0.0], [1], [9]], counts, axis=0)
    sizes = np.bincount(fit(in_memory(rows), 3, balance=0).labels)
    assert len(sizes) == 3
    assert np.ptp(sizes) <= 1


@pytest.mark.parametrize("many", [False, True])
@pytest.mark.parametrize("balance", [0, 0.01, 0.1])
@pytest.mark.parametrize("whole", [True, False])
def test_weights_are_the_load(whole, balance, many, request):
    if many:
        request.getfixturevalue("borders")
    rng = np.random.default_rng(1)
    weights = rng.integers(1, 9, 240) if whole else rng.lognormal(size=240)
    found = fit(in_memory(X, weights), 6, balance=balance)
    loads, mean = np.bincount(found.labels, weights), weights.sum() / 6
    assert found.masses == pytest.approx(loads)
    assert np.abs(loads - mean).max() <= (
        balance * mean or (0.99 if whole else 0.05 * weights.mean())
    )
    excess = 1.2 if many else 1.1  # the border has only a few dozen rows to trade
    assert found.cost < excess * least_cost(squares(X, found.centers), weights, loads, loads)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 12), min_size=4, max_size=7), st.integers(0, 2))
def test_a_few_heavy_rows_are_packed_wherever_that_can_be_done(weights, spare):
    high = -(-sum(weights) // 3) + spare
    data = in_memory(X[:: 240 // len(weights)][: len(weights)].copy(), weights)
    labellings = itertools.product(range(3), repeat=len(weights))
    if any(np.bincount(labels, weights).max() <= high for labels in labellings):
        assert np.bincount(fit(data, 3, max_size=high).labels, weights).max() <= high
    else:
        with pytest.raises(DataError):
            fit(data, 3, max_size=high)


def test_the_largest_size_alone_sets_k():
    rng = np.random.default_rng(0)
    assert solve_fewest(in_memory(X), Plan(max_size=48), rng).masses.tolist() == [48] * 5
    heavy = in_memory(X[:3], [6, 6, 5])
    assert len(solve_fewest(heavy, Plan(max_size=9), rng).centers) == 3
    with pytest.raises(PackingError, match="up to 6"):
        fit(heavy, 2, max_size=9)
    assert [fitting_k(in_memory(X), Plan(min_size=30, max_size=50), k) for k in (1, 6, 20)] == [
        5,
        6,
        8,
    ]


@pytest.mark.parametrize(
    ("limits", "weights", "message"),
    [
        ({"max_size": 50}, None, "at most 50 hold 150, not 240 rows.* `k` to 5"),
        ({"min_size": 81}, None, "at least 81 need 243, but .* 240 rows.* `k` to 2"),
        ({"min_size": 241}, None, "only 240 rows"),
        ({"max_size": 200}, [201] + [1] * 239, "weighs 201"),
        ({"balance": 0.1}, [201] + [1] * 239, "weighs 201"),
    ],
)
def test_limits_that_clash_with_the_data_are_refused(limits, weights, message):
    with pytest.raises(DataError, match=message):
        fit(in_memory(X, weights), 3, **limits)


@pytest.mark.parametrize(
    "plan",
    [
        {"min_size": 0},
        {"max_size": np.nan},
        {"max_size": "9"},
        {"balance": -0.1},
        {"min_size": 5, "max_size": 4},
        {"balance": 0, "refine": "none"},
        {"balance": 0, "outliers": 0.1},
    ],
)
def test_limits_that_make_no_sense_are_refused(plan):
    with pytest.raises(UsageError):
        kseed.fit_kmeans(X, 3, **plan)


@pytest.mark.parametrize("sliver", [1e-15, 1e-10])
def test_a_sliver_of_a_row_does_not_hold_up_the_rest(sliver):
    rows, centers = np.array([[0.0]]), np.array([[0.0], [1], [2], [3]])
    for order in itertools.permutations(range(3)):
        loads = np.r_[0.25, np.array([sliver, 0.5, 0.25 - sliver])[list(order)]]
        shares = transport(rows, np.ones(1), centers, (loads, loads), np.zeros(4), np.zeros(1, int))
        assert shares.totals.weights == pytest.approx(loads)


@pytest.mark.parametrize("width", [2, 7])
def test_compiled_and_interpreted_limits_agree_to_the_digit(width, monkeypatch):
    rng, fits = np.random.default_rng(width), []
    X, weights = rng.normal(size=(200, width)), rng.integers(1, 9, 200)
    for is_compiled in False, True:
        monkeypatch.setattr(loops, "worth_loading", lambda _, answer=is_compiled: answer)
        fits.append(kseed.fit_kmeans(X, 8, weights=weights, balance="3%", refine="kmeans2"))
    assert (fits[0].centers == fits[1].centers).all()
    assert (fits[0].model.rule.prices == fits[1].model.rule.prices).all()
