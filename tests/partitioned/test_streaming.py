"""Streamed fits against the same fits in memory."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import blobs, posix, save_npy
from sharded import assert_same_fit, fit_streamed, save_parts, sorted_frame

import kseed
from kseed.partitioned.backends import cache as stored
from kseed.runtime.memory import container_room


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"refine": "kmeans2", "max_iter": 3},
        {"refine": "none"},
        {"sample": 500},
        {"scale": "standard", "missing": "mean"},
        {"scale": "robust"},
        {"scale": "robust", "weights": "w", "missing": "mean"},
        {"metric": "cosine", "weights": "w"},
        {"metric": "correlation", "scale": "standard"},
    ],
    ids=str,
)
def test_the_same_start_gives_the_fit_in_memory(options):
    frame = sorted_frame()
    init = frame.iloc[::500].to_numpy()
    frame.loc[7::97, "b"] = np.nan
    if "weights" in options:
        frame["w"] = np.random.default_rng(0).integers(0, 4, len(frame)) * (frame.index >= 750)
    expected = kseed.fit_kmeans(frame, 6, init=init, **options)
    assert_same_fit(*fit_streamed(save_parts(frame), 6, init=init, **options), expected)


@pytest.mark.parametrize("memory", [1e6, 1e9], ids=["no bounds kept", "bounds kept"])
@pytest.mark.parametrize("dtype", ["f4", ">f8"], ids=["mapped", "cached"])
def test_many_blocks_follow_the_descent_in_memory(dtype, memory):
    X = sorted_frame(250_000, 12).to_numpy().astype(dtype, order="C")
    options = {"init": X[:12], "refine": "kmeans2", "max_iter": 12}
    found = fit_streamed(save_npy("x.npy", X), 12, memory=memory, **options)
    assert_same_fit(*found, kseed.fit_kmeans(X, 12, **options))


def test_the_swap_search_gets_the_sample_that_it_gets_in_memory():
    frame = sorted_frame(100_000, 20)
    init = frame.iloc[:20].to_numpy()
    found = fit_streamed(save_parts(frame, kind="npy"), 20, init=init, memory=1e6)
    assert_same_fit(*found, kseed.fit_kmeans(frame.to_numpy(), 20, init=init))


@pytest.mark.parametrize(
    ("k", "options"),
    [
        ("auto", {}),
        (6, {"restarts": 3, "sample": 400}),
        (6, {"refine": "none", "method": "orss", "random_state": 5}),
    ],
)
def test_seeds_and_numbering_are_those_in_memory(k, options):
    frame = sorted_frame(spread=0.5)
    frame.iloc[3, 0] = np.nan
    expected = kseed.fit_kmeans(frame, k, **options)
    found, labels = fit_streamed(save_parts(frame, kind="parquet"), k, **options)
    assert_same_fit(found, labels, expected)
    np.testing.assert_array_equal(found.seed_rows, expected.seed_rows)


def test_a_small_sample_of_sorted_rows_keeps_a_rare_far_cluster():
    centers = np.r_[np.random.default_rng(0).uniform(0, 60, (9, 3)), [[400, 400, 400]]]
    X = blobs(centers, [20_000] * 9 + [5])[0]
    found, labels = fit_streamed(save_parts(pd.DataFrame(X), kind="npy"), 10, memory=1e6)
    assert "sample of 40,000 rows" in found.notes[0]
    assert found.cost <= 1.01 * kseed.fit_kmeans(X, 10).cost
    assert found.sizes[-1] == 5
    assert (np.diff(found.sizes) <= 0).all()
    np.testing.assert_array_equal(labels, found.assign(X))


def test_distinct_rows_that_the_sample_misses_are_found():
    X = np.repeat([0.0, 1e6], 200_000)
    X[[5, 300_000]] += 1e-3
    found, _ = fit_streamed(save_npy("x.npy", X), 5, memory=1e6)
    assert sorted(found.sizes) == [1, 1, 199_999, 199_999]
    assert "Only 4 distinct rows" in found.notes[0]


def test_empty_clusters_move_to_the_same_far_rows():
    frame = sorted_frame()
    options = {"init": np.full((4, 3), 100.0), "refine": "kmeans2"}
    expected = kseed.fit_kmeans(frame, 4, **options)
    assert_same_fit(*fit_streamed(save_parts(frame), 4, **options), expected)


def test_a_weights_file_is_streamed_beside_the_rows():
    X = sorted_frame(400_000).to_numpy()
    weights = np.random.default_rng(0).exponential(size=len(X))
    options = {"init": X[::80_000], "refine": "kmeans2", "max_iter": 2}
    found = fit_streamed(save_npy("x.npy", X), 5, weights=save_npy("w.npy", weights), **options)
    assert_same_fit(*found, kseed.fit_kmeans(X, 5, weights=weights, **options))


def test_robust_scales_of_a_long_stream_come_from_a_sample(monkeypatch):
    monkeypatch.setattr("kseed.features.scaling._QUARTILE_CELLS", 0)
    frame = sorted_frame(60_000)
    found = fit_streamed(save_parts(frame), 2, scale="robust", max_iter=1)[0].model.space.numbers
    np.testing.assert_allclose(found.scale, frame.quantile(0.75) - frame.quantile(0.25), rtol=0.02)


def test_spectral_labels_every_row_from_landmarks():
    rng, truth = np.random.default_rng(0), np.repeat([0, 1], [40_000, 20_000])
    angles, radii = rng.uniform(0, 7, len(truth)), rng.normal(3 - 2 * truth, 0.05)
    X = radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    found, labels = fit_streamed(save_npy("x.npy", X), 2, fit=kseed.fit_spectral, memory=1e6)
    np.testing.assert_array_equal(labels, truth)
    np.testing.assert_allclose(found.centers[1], X[truth == 1].mean(axis=0))
    np.testing.assert_allclose(found.cost, ((X - found.centers[truth]) ** 2).sum())
    assert "20,000 weighted landmarks" in " ".join(found.notes)


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        pytest.param(Path.unlink, "Cannot read parts/part2.npy", marks=posix),
        (Path.touch, "parts.part2.npy changed"),
    ],
)
def test_a_part_that_vanishes_or_changes_is_named(mishap, message):
    folder = save_parts(sorted_frame(), kind="npy")
    with pytest.raises(kseed.DataError, match=message):
        fit_streamed(folder, 3, during=lambda: mishap(Path("parts/part2.npy")))


def test_the_cache_avoids_a_temporary_folder_in_memory_unless_it_was_chosen(monkeypatch):
    monkeypatch.setattr(stored, "lies_in_memory", lambda folder: folder == tempfile.gettempdir())
    monkeypatch.setattr(stored, "_ON_DISK", ".")
    monkeypatch.delenv("TMPDIR", raising=False)
    assert stored.cache_folder() == "."
    monkeypatch.setenv("TMPDIR", tempfile.gettempdir())
    assert stored.cache_folder() == tempfile.gettempdir()


@pytest.mark.parametrize(
    ("membership", "mount", "files"),
    [
        ("0::/pod/job", "", ("memory.max", "memory.current", "inactive_file")),
        (
            "3:cpu:/\n4:memory:/pod/job",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ),
    ],
)
def test_a_limit_above_our_own_control_group_counts(membership, mount, files):
    Path("membership").write_text(membership)
    for level, limit in {"pod": "1000", "pod/job": "max"}.items():
        (folder := Path("groups", mount, level)).mkdir(parents=True)
        (folder / files[0]).write_text(f"{limit}\n")
        (folder / files[1]).write_text("700\n")
        (folder / "memory.stat").write_text(f"anon 500\n{files[2]} 200\n")
    assert list(container_room(Path("membership"), Path("groups"))) == [500]
