"""What `--scale auto` and `--missing auto` do to a table's numbers."""

import numpy as np
import pandas as pd
import pytest
from command import TRIANGLE, blobs
from hypothesis import given
from hypothesis import strategies as st
from segments import ari, people

import kseed
from kseed.kinds.numbers import Numbers

PEOPLE, TRUTH = people()


def test_mixed_units_get_equal_weights_and_centers_come_back():
    fit = kseed.fit_kmeans(PEOPLE, 3)
    assert ari(TRUTH, fit.labels) > 0.98
    np.testing.assert_allclose(fit.centers, PEOPLE.groupby(fit.labels).mean(), rtol=1e-3)


def test_raw_and_matrices_are_taken_as_they_are():
    raw, matrix = kseed.fit_kmeans(PEOPLE, 3, raw=True), kseed.fit_kmeans(PEOPLE.to_numpy(), 3)
    np.testing.assert_array_equal(raw.centers, matrix.centers)
    assert ari(TRUTH, raw.labels) < 0.2
    assert "income dominates" in " ".join(raw.notes)


@pytest.mark.parametrize(
    ("names", "spreads"),
    [
        (["length", "width", "height"], [1, 2, 3]),
        (["waist (cm)", "hip (cm)", "neck (cm)"], [3, 2, 1]),
        (["x", "y", "z"], [1, 1, 20]),
        (["PC1", "PC2", "PC3"], [50, 5, 0.1]),
    ],
)
def test_columns_of_one_unit_are_left_alone(names, spreads):
    frame = pd.DataFrame(np.random.default_rng(0).normal(0, spreads, (200, 3)), columns=names)
    assert set(kseed.fit_kmeans(frame, 2).preparation.values()) == {"as it is"}


def test_a_long_tail_takes_no_clusters():
    X, truth = blobs([[1, 1], [5, 1], [1, 5]], 200, 0.6)
    fit = kseed.fit_kmeans(pd.DataFrame(np.exp(X), columns=["spend", "calls"]), 3)
    assert ari(truth, fit.labels) > 0.95
    assert "logarithm" in fit.preparation["spend"]


@pytest.mark.parametrize("share", [0.03, 0.5])
def test_unrelated_flags_take_no_clusters(share):
    flags = np.random.default_rng(1).random((len(PEOPLE), 5)) < share
    frame = PEOPLE.join(pd.DataFrame(flags, columns=list("vwpqr")))
    assert ari(TRUTH, kseed.fit_kmeans(frame, 3).labels) > 0.98


def test_a_column_weight_multiplies_squared_distances():
    X = blobs(TRIANGLE, 30)[0]
    weighted = kseed.fit_kmeans(pd.DataFrame(X, columns=["x", "y"]), 3, column_weights={"x": 4})
    assert weighted.cost == pytest.approx(kseed.fit_kmeans(X * [2, 1], 3).cost)


@pytest.mark.parametrize(("share", "is_filled"), [(0.01, False), (0.15, True)])
def test_blanks_are_filled_once_skipping_costs_many_rows(share, is_filled):
    frame = PEOPLE.mask(np.random.default_rng(0).random(PEOPLE.shape) < share)
    frame.iloc[0] = np.nan
    fit, blanks = kseed.fit_kmeans(frame, 3), frame.isna()
    skipped = blanks.all(axis=1) if is_filled else blanks.any(axis=1)
    np.testing.assert_array_equal(fit.labels == -1, skipped)
    assert fit.filled_cells == blanks[~skipped].sum().sum()
    np.testing.assert_array_equal(fit.assign(frame), fit.labels)


@pytest.mark.parametrize(("code", "options"), [(-999, {}), (-200, {}), (777, {"na": ["777"]})])
def test_a_code_for_a_blank_is_a_blank(code, options):
    is_blank = np.arange(len(PEOPLE)) % 6 == 0
    coded, blank = (PEOPLE.assign(age=PEOPLE.age.mask(is_blank, v)) for v in (code, np.nan))
    found = kseed.fit_kmeans(coded, 3, **options)
    np.testing.assert_array_equal(found.labels, kseed.fit_kmeans(blank, 3).labels)
    assert found.profile()["age"].between(20, 75).all()


def test_a_repeated_low_measurement_is_no_code():
    cold = np.random.default_rng(0).normal(5, 8, len(PEOPLE)).round().clip(min=-10)
    assert "blank" not in kseed.fit_kmeans(PEOPLE.assign(temp=cold), 3).preparation["temp"]


@given(st.floats(-1e9, 1e9), st.floats(0, 100), st.booleans())
def test_decoding_undoes_encoding(value, log_offset, soft_clips):
    one = np.ones(1)
    logarithm = one * -5, one * round(log_offset)
    numbers = Numbers(np.array([0]), None, None, *logarithm, one, one * 3, soft_clips, one * 2)
    back = numbers.decode(numbers.encode(np.array([[value]])))
    assert back[0, 0] == pytest.approx(value, rel=1e-9, abs=1e-9)


def test_bare_seeds_are_the_rows_themselves():
    fit = kseed.fit_kmeans(PEOPLE, 3, refine="none")
    np.testing.assert_array_equal(fit.centers, PEOPLE.iloc[fit.seed_rows])


def test_starting_centers_are_in_the_users_units():
    init = PEOPLE.groupby(TRUTH).mean()
    assert (kseed.fit_kmeans(PEOPLE, init=init, refine="none").labels == TRUTH).mean() > 0.98


def test_transposing_clusters_the_columns():
    X, truth = blobs(np.eye(3, 30) * 20, 5)
    frame = pd.DataFrame(X.T, columns=[f"sample {chr(97 + i)}" for i in range(15)])
    assert ari(truth, kseed.fit_kmeans(frame, 3, transpose=True).labels) == 1


def test_names_of_different_units_overrule_like_spreads():
    rng, truth = np.random.default_rng(0), np.arange(600) % 2
    frame = pd.DataFrame(rng.normal([170, 50], [10, 14], (600, 2)), columns=["height_cm", "age"])
    assert ari(truth, kseed.fit_kmeans(frame.assign(dose=rng.normal(8 * truth)), 2).labels) > 0.95


@pytest.mark.parametrize("codes", [[-999, -998], [-9, -8, -7], [-1], [-999, -99]])
def test_several_codes_in_a_column_are_blanks(codes):
    is_blank = np.arange(len(PEOPLE)) % 7 == 0
    fit = kseed.fit_kmeans(PEOPLE.assign(age=PEOPLE.age.mask(is_blank, np.resize(codes, 600))), 3)
    assert fit.filled_cells == is_blank.sum()


@pytest.mark.parametrize(("floor", "low", "high"), [(-100, -55, -35), (-50, 0, 5), (-1, 0, 9)])
def test_a_floor_or_a_fee_is_no_code(floor, low, high):
    values = np.where(TRUTH, floor, np.random.default_rng(1).integers(low, high + 1, 600))
    assert "blank" not in kseed.fit_kmeans(PEOPLE.assign(own=values), 3).preparation["own"]


@pytest.mark.parametrize(("value", "every"), [(999, 12), (4500, 200)])
def test_an_outlying_value_is_named_with_a_remedy_that_works(value, every):
    frame = PEOPLE.assign(age=PEOPLE.age.mask(PEOPLE.index % every == 0, value))
    assert f"`na={value}`" in " ".join(kseed.fit_kmeans(frame, 3).notes)
    assert kseed.fit_kmeans(frame, 3, na=[value]).profile()["age"].max() < 75


def test_a_code_stops_a_run_that_allows_no_blanks():
    with pytest.raises(kseed.DataError, match="'age' has -999"):
        kseed.fit_kmeans(PEOPLE.assign(age=PEOPLE.age.mask(TRUTH == 0, -999)), 3, missing="error")


def test_a_described_code_is_a_blank():
    frame = PEOPLE.assign(score=PEOPLE.age.mask(PEOPLE.index % 9 == 0, -999))
    profile = kseed.fit_kmeans(frame, 3, describe=["score"]).profile()
    np.testing.assert_allclose(profile["score"], profile["age"], rtol=0.02)


def test_centers_have_no_residue():
    fit = kseed.fit_kmeans(PEOPLE.assign(vip=TRUTH == 1), 3)
    assert sorted(fit.centers[:, -1]) == [0, 0, 1]


KINDS = {
    "a rating": TRUTH * 2 + 1,
    "a flag": (TRUTH > 0) * 1,
    "a rare flag": (np.arange(len(TRUTH)) % 60 == 0) * 1,
    "a measurement": PEOPLE.age.to_numpy(),
    "an amount": np.random.default_rng(0).lognormal(3 + TRUTH),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("factor", [2.2, 11, 1e4])
def test_one_bad_value_hardly_changes_a_columns_scale(kind, factor):
    def spread(values):
        space = kseed.fit_kmeans(PEOPLE.assign(own=values), 1).model.space
        return space.project(PEOPLE.assign(own=KINDS[kind]).to_numpy())[0][:, -1].std()

    typo = np.r_[KINDS[kind][:-1], factor * KINDS[kind].max()]
    limit = 2.5 if (kind, factor) == ("a rare flag", 2.2) else 1.1  # it may be a rating
    assert 1 / limit < spread(typo) / spread(KINDS[kind]) < limit


def test_a_small_refund_does_not_hide_a_code():
    rng = np.random.default_rng(0)
    spend = np.r_[rng.uniform(95, 900, 300), np.full(20, -999), -12.5]
    fit = kseed.fit_kmeans(pd.DataFrame({"spend": spend, "age": rng.normal(40, 9, 321)}), 2)
    assert fit.skipped_rows == 20
