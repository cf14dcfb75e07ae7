"""Model files: round trips, damage of every kind, and the fixtures that each release must open."""

import io
import itertools
import json
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import TRIANGLE, blobs
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

import kseed
from kseed.features.model_file import write_model

FIXTURES = Path(__file__).parent / "models"
X = blobs(TRIANGLE, 20)[0]


def model_bytes(fit):
    model = fit.findings.saved_model() if hasattr(fit, "findings") else fit.model
    write_model(file := io.BytesIO(), model)
    return file.getvalue()


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    def from_bytes(content):
        path.write_bytes(content)
        return kseed.load_model(path)

    path = tmp_path_factory.mktemp("models") / "m.kseed"
    return from_bytes


def forged(change, name="spectral-1"):
    """A fixture with a changed header, under a checksum that matches."""
    first, header, rest = (FIXTURES / f"{name}.kseed").read_bytes().split(b"\n", 2)
    change(header := json.loads(header))
    content = b"\n".join([first, json.dumps(header).encode(), rest[:-4]])
    return content + zlib.crc32(content).to_bytes(4, "little")


@pytest.mark.parametrize(
    ("fit", "values", "options"),
    [
        (kseed.fit_kmeans, X * 1e-200, {}),
        (kseed.fit_kmeans, X, {"scale": "robust", "missing": "mean", "metric": "cosine"}),
        (kseed.fit_spectral, X.astype("f2"), {}),
    ],
)
def test_a_saved_model_repeats_the_fit_and_its_own_bytes(fit, values, options, tmp_path):
    fitted, path = fit(values, 3, **options), tmp_path / "m.kseed"
    kseed.save_model(fitted, path)
    saved = kseed.load_model(path)
    assert np.array_equal(saved.assign(values), fitted.labels)
    assert np.array_equal(saved.centers, fitted.centers)
    assert path.read_bytes() == model_bytes(saved) == model_bytes(fit(values, 3, **options))


@pytest.mark.parametrize(
    ("kind", "labels"), [("kmeans", [0, 1, 2, 0]), ("spectral", [0, 1, 2, -1])]
)
def test_version_1_models_still_open(kind, labels):
    rows = pd.DataFrame({"B": [0.2, 0.1, 9.5, np.nan], "a": [-300, 9800, 450, 20]})
    assert kseed.load_model(FIXTURES / f"{kind}-1.kseed").assign(rows).tolist() == labels


NEW_ROWS = pd.DataFrame(
    {
        "spend": [3, 900, 40, -999],
        "plan": ["basic", "PRO", "team", "new"],
        "joined": ["2020-01-05", "2024-03-01", "2022-02-02", "2020-02-01"],
        "lat": [52.1, 52.1, 52.03, 52.13],
        "lon": [5.12, 5.25, 5.08, 5.02],
        "vec": [[1, 0, 0], [0, 0, 1], [0, 1, 0], [1, 0, 0.0]],
        "message": ["parcel late", "reset my password", "refund the invoice", "app crashes"],
    }
)
STORED = {
    "table-2": [0, 2, 1, 0],
    "territories-2": [1, 0, 3, 2],
    "words-2": [0, 2, 1, 3],
    "trimmed-2": [2, 1, 0, -1],
    "shapes-2": [0, 2, 2, 0],
    "table-3": [3, 1, 3, 3],
    "shapes-3": [0, 2, 2, 0],
    "edited-3": [0, 1, 2, -1],
    "density-3": [0, 1, 2, -1],
}


@pytest.mark.parametrize("name", STORED)
def test_a_stored_model_gives_its_old_labels_also_once_saved_again(name, load):
    saved = kseed.load_model(FIXTURES / f"{name}.kseed")
    assert saved.assign(NEW_ROWS).tolist() == STORED[name]
    assert load(model_bytes(saved)).assign(NEW_ROWS).tolist() == STORED[name]


def test_version_2_keeps_sparse_anchors_and_the_place_at_zero():
    sparse, places = (
        kseed.load_model(FIXTURES / f"{n}-2.kseed") for n in ("sparse", "territories")
    )
    assert sparse.assign(csr_array(np.eye(3) + 0.1)).tolist() == [0, 1, 2]
    assert places.assign(pd.DataFrame({"lat": [0.0], "lon": [0.0]})).tolist() == [3]


@pytest.mark.parametrize("choice", [{"columns": ["1"]}, {"exclude": ["3"]}])
def test_a_model_of_the_first_unnamed_columns_finds_them_again(choice, load):
    table = np.c_[X, X[::-1, 0]]
    fit = kseed.fit_kmeans(table, 3, **choice)
    saved = load(model_bytes(fit))
    for rows in table, table[:, : len(fit.model.columns)]:
        assert np.array_equal(saved.assign(rows), fit.labels)


def test_every_cut_and_every_changed_byte_is_refused(load):
    whole = (FIXTURES / "kmeans-1.kseed").read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            with pytest.raises(kseed.DataError):
                load(damaged)


def test_a_newer_model_asks_for_an_upgrade(load):
    with pytest.raises(kseed.DataError, match="Upgrade"):
        load(b"kseed model 4\nanything")


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda header: header["arrays"][0].update(shape=[10**9, 10**9]), "cut short"),
        (lambda header: header["arrays"][0].update(shape=[2, 3]), "wrong shape"),
        (lambda header: header["arrays"][0].update(type="|O"), "wrong type"),
        (lambda header: header["arrays"][1].update(name="fill"), "scaling"),
        (lambda header: header.update(columns=["a"]), "wrong shape"),
        (lambda header: header.update(metric="other"), "metric"),
        (lambda header: header.update(unit=0), "unit"),
    ],
)
def test_an_inconsistent_model_is_refused(change, fault, load):
    with pytest.raises(kseed.DataError, match=fault):
        load(forged(change))


JSON = st.recursive(st.none() | st.integers() | st.floats() | st.text(max_size=3), st.lists)


@given(st.sampled_from(["columns", "named", "metric", "unit", "arrays", "name", "shape"]), JSON)
def test_any_header_is_refused_or_gives_a_working_model(load, key, value):
    def change(header):
        (header if key in header else header["arrays"][0])[key] = value

    with suppress(kseed.DataError):
        assert len(load(forged(change)).assign(X)) == len(X)


@settings(max_examples=400)
@given(st.sampled_from(sorted(STORED)), st.randoms(), JSON | st.booleans())
def test_any_value_in_a_stored_header_is_refused_or_works(load, name, random, value):
    def change(part):
        key = random.choice(list(part) if isinstance(part, dict) else range(len(part)))
        if isinstance(part[key], dict | list) and part[key] and random.random() < 0.85:
            change(part[key])
        else:
            part[key] = value

    with suppress(kseed.DataError):
        saved = load(forged(change, name))
        assert (len(saved.assign(NEW_ROWS)), len(saved.centers)) == (4, len(saved.model.centers))
        saved.drift(NEW_ROWS)


@pytest.mark.parametrize("fit", [kseed.fit_kmeans, kseed.fit_spectral])
@pytest.mark.parametrize("width", [2, 300])
def test_a_model_takes_dense_and_sparse_rows_alike(fit, width, load):
    dense = np.pad(X, [(0, 0), (0, width - 2)])
    for own, other in itertools.permutations([dense, csr_array(dense)]):
        fitted = fit(own, 3)
        assert np.array_equal(load(model_bytes(fitted)).assign(other), fitted.labels)
