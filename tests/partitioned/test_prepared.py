"""A table is prepared alike in memory, streamed and on Dask."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from command import TRIANGLE, blobs
from segments import STOPS, TICKETS, ari, mixed
from sharded import fit_streamed, save_parts

import kseed


def late_and_outlying():
    frame = mixed(3000)[0]
    frame["bonus"] = np.where(frame.index < 1200, np.nan, frame.age * 3)
    return frame


def strays():
    rows = np.r_[blobs(TRIANGLE, 300)[0], np.random.default_rng(0).normal(0, 900, (6, 2))]
    return pd.DataFrame(rows, columns=["x", "y"])


CASES = {
    "mixed": (late_and_outlying, {"describe": ["answer_c"]}),
    "outliers": (strays, {}),
    "places": (lambda: pd.read_csv(STOPS), {"weights": "parcels"}),
    "documents": (lambda: pd.read_csv(TICKETS), {"text": "message", "describe": ["channel"]}),
}


@pytest.mark.parametrize("place", ["csv", "parquet", "dask"])
@pytest.mark.parametrize("case", CASES)
def test_columns_labels_and_profiles_agree(case, place):
    make, options = CASES[case]
    frame, k = make(), 4 if case in ("places", "documents") else 3
    expected = kseed.fit_kmeans(frame, k, **options)
    if place == "dask":
        found = kseed.fit_kmeans(dd.from_pandas(frame, npartitions=3), k, **options)
        labels, profile = np.asarray(found.labels), found.profile()
    else:
        found, labels, profile = fit_streamed(
            save_parts(frame, kind=place), k, **options, profiled=True
        )
    assert (found.preparation, found.outlier_rows) == (expected.preparation, expected.outlier_rows)
    assert ari(expected.labels, labels) == 1
    pd.testing.assert_frame_equal(profile, expected.profile(), rtol=1e-6)


def test_empty_partitions_and_unknown_chunks_are_taken():
    X, truth = blobs(TRIANGLE, 100)
    frame = dd.from_pandas(pd.DataFrame(X, columns=["x", "y"]).assign(keep=truth > 0), 3)
    rows = frame[frame.keep][["x", "y"]]
    weights = da.ones(300, chunks=70)[da.from_array(truth > 0, chunks=70)]
    for given in ({}, {"weights": weights}):
        assert ari(truth[100:], kseed.fit_kmeans(rows, 2, **given).labels) == 1


def test_a_blank_weight_skips_its_row_on_dask_as_in_memory():
    X, weights = blobs(TRIANGLE, 10)[0], np.ma.masked_equal(np.arange(30.0), 7)
    for rows, own in (X, weights), (da.from_array(X, 10), da.from_array(weights.filled(np.nan))):
        labels = np.asarray(kseed.fit_kmeans(rows, 3, weights=own).labels)
        assert np.flatnonzero(labels < 0).tolist() == [7]
