"""Sorted data in parts, and fits of it with the rows in shards."""

from pathlib import Path

import numpy as np
import pandas as pd
from command import blobs

import kseed
from kseed.features.preparation import Preparation
from kseed.partitioned.backends.files import open_partitioned
from kseed.tabular.sources.parts import find_parts, open_input

WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path, index=False),
    "npy": lambda frame, path: np.save(path, np.ascontiguousarray(frame)),
}


def sorted_frame(rows=3000, clusters=6, spread=2.0, seed=0):
    """Overlapping clusters of unequal sizes, one after another."""
    rng = np.random.default_rng(seed)
    sizes = rng.multinomial(rows, rng.dirichlet(np.full(clusters, 5.0)))
    X = blobs(rng.uniform(0, 20, (clusters, 3)), sizes, spread, seed)[0]
    return pd.DataFrame(X, columns=["a", "b", "c"])


def save_parts(frame, count=4, kind="csv", folder="parts"):
    Path(folder).mkdir()
    for number, rows in enumerate(np.array_split(np.arange(len(frame)), count)):
        WRITERS[kind](frame.iloc[rows], f"{folder}/part{number}.{kind}")
    return folder


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def joined(folder):
    return "".join(Path(folder, name).read_text() for name in names_in(folder))


def fit_streamed(name, k, *, fit=kseed.fit_kmeans, weights=None, during=None, **options):
    """The fit, its labels and perhaps its profile. `during` runs between opening and fitting."""
    profiled = options.pop("profiled", False)
    reading = Preparation.of(options | {"weights": weights}).reading
    placing = {key: options.pop(key) for key in ("memory", "scheduler") if key in options}
    with (
        open_input(name, find_parts(name)) as source,
        open_partitioned(source, reading, lambda *_: 1e12, **placing) as table,
    ):
        if during:
            during()
        found = fit(table, k, **options)
        labels = np.concatenate([block["cluster"] for block in found.labelling.blocks()])
        return (found, labels, found.profile()) if profiled else (found, labels)


def assert_same_fit(found, labels, expected):
    np.testing.assert_allclose(found.centers, expected.centers, rtol=1e-9, atol=1e-9)
    np.testing.assert_array_equal(labels, expected.labels)
    np.testing.assert_array_equal(found.sizes, expected.sizes)
    np.testing.assert_allclose(found.cost, expected.cost, rtol=1e-9)
