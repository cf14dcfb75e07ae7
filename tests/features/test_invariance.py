"""What does not matter in a table changes nothing: orders, units, zeros and irrelevant columns."""

from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from command import run
from hypothesis import given, settings
from hypothesis import strategies as st
from segments import answers, ari, people

import kseed

SEEDS = st.integers(0, 2**32 - 1)
few = settings(max_examples=10)


@pytest.fixture(autouse=True, scope="module")
def in_scratch_folder(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("invariance")):
        yield


def blurred(seed, rows=240):
    """Groups that overlap, so that several clusterings are nearly as good."""
    rng, truth = np.random.default_rng(seed), np.arange(rows) % 4
    z = rng.normal(size=(rows, 4)) + 1.3 * rng.normal(size=(4, 4))[truth]
    numbers = {"age": 45 + 9 * z[:, 0], "spend": np.exp(z[:, 1]), "temp": z[:, 2], "calls": z[:, 3]}
    return pd.DataFrame(numbers).join(answers(truth, 2, 0.5, seed))


def assert_same_clusters(table, changed, k):
    before, after = kseed.fit_kmeans(table, k), kseed.fit_kmeans(changed, k)
    assert before.k == after.k
    assert ari(before.labels[changed.index], after.labels) > 0.97


@few
@given(SEEDS, st.sampled_from(["auto", 7]))
def test_the_order_of_rows(seed, k):
    table = blurred(seed)
    assert_same_clusters(table, table.sample(frac=1, random_state=seed), k)


@few
@given(SEEDS, st.sampled_from(["auto", 4]))
def test_the_order_of_columns(seed, k):
    """It changes the rounding, which may decide between near ties at a k that is too high."""
    table = blurred(seed)
    assert_same_clusters(table, table.sample(frac=1, axis=1, random_state=seed), k)


@few
@given(SEEDS, st.sampled_from(["age", "spend", "temp"]), st.integers(-6, 6), st.floats(-500, 500))
def test_a_unit_and_the_zero_of_a_scale(seed, column, power, zero):
    table = blurred(seed)
    assert_same_clusters(table, table.assign(**{column: (table[column] + zero) * 10.0**power}), 5)


def irrelevant(rows, seed):
    rng = np.random.default_rng(seed)
    return {
        "desk": rng.choice(["north", "south", "east"], rows),
        "newsletter": rng.choice(["yes", "no"], rows),
        "promo": rng.integers(2, size=rows),
        "lottery": rng.uniform(0, 100, rows),
    }


@few
@given(SEEDS)
def test_irrelevant_columns(seed):
    table, _ = people(300, seed)
    assert_same_clusters(table, table.assign(**irrelevant(300, seed + 1)), 3)


def test_spectral_and_compare_ignore_them_too():
    table, truth = people()
    table = table.assign(**irrelevant(len(table), 1))
    assert ari(truth, kseed.fit_spectral(table).labels) > 0.98
    assert kseed.compare(table).recommended_k == 3


def test_the_summary_names_them_and_the_user_overrules_it():
    table, _ = people()
    table.assign(**irrelevant(len(table), 1)).to_csv("t.csv", index=False)
    said = " ".join(run("kmeans", "t.csv", "-k", 2).err.split())
    assert "These count little: desk, newsletter, promo, lottery. --column-weights" in said
    outcome = run("kmeans", "t.csv", "-k", 2, "--column-weights", "promo=9")
    assert "count little: desk, newsletter, lottery." in " ".join(outcome.err.split())
    assert ari(pd.read_csv("t.csv")["promo"], outcome.labels) == 1


GROUP = np.repeat([0, 1, 2], 1200)
LATE = {
    "a category that starts blank": np.array([None, "x", "y"])[GROUP],
    "levels with a last word": np.array(["0", "1", "3+"])[GROUP],
    "an even score": np.arange(len(GROUP)) // 30,
}


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
@pytest.mark.parametrize("kind", LATE)
def test_a_sorted_file_has_the_columns_of_a_shuffled_one(kind, suffix):
    ages = 20 * GROUP + np.random.default_rng(0).normal(20, 3, len(GROUP))
    table = pd.DataFrame({"age": ages, "plan": np.array([*"abc"])[GROUP], "extra": LATE[kind]})

    def preparation(own):
        if suffix == ".jsonl":
            own.to_json(f"t{suffix}", orient="records", lines=True)
        else:
            (own.to_csv if suffix == ".csv" else own.to_parquet)(f"t{suffix}", index=False)
        return run("kmeans", f"t{suffix}", "-k", 3, "--json").report["preparation"]

    found = preparation(table)
    assert "extra" in found
    assert found == preparation(table.sample(frac=1, random_state=0))


@pytest.mark.parametrize("options", [["--describe", "extra"], ["--columns", "age,extra"]])
def test_a_named_column_may_start_blank(options):
    ages = 20 * GROUP + np.random.default_rng(0).normal(20, 3, len(GROUP))
    pd.DataFrame({"age": ages, "extra": LATE["a category that starts blank"]}).to_csv("t.csv")
    assert ari(GROUP, run("kmeans", "t.csv", "-k", 3, *options).labels) > 0.95
