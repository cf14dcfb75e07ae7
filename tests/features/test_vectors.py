"""A column of vectors is one geometry."""

import numpy as np
import pandas as pd
import pytest
from command import blobs
from scipy.spatial.distance import pdist

import kseed

VECTORS, TRUTH = blobs([[0, 0, 0, 0], [25, 0, 0, 0], [0, 0, 0, 140]], 100)
VECTORS[:, 1] = np.exp(2 * VECTORS[:, 1])  # a number of its own would get a logarithm
CELLS = {"lists": VECTORS.tolist(), "text": list(map(str, VECTORS.tolist()))}
AGES = np.random.default_rng(0).normal(40, 9, 300)


@pytest.mark.parametrize("form", CELLS)
def test_alone_it_is_taken_as_a_matrix(form):
    fit = kseed.fit_kmeans(pd.DataFrame({"vec": CELLS[form]}), 3, outliers="none")
    assert fit.cost == pytest.approx(kseed.fit_kmeans(VECTORS, 3).cost)


@pytest.mark.parametrize("form", CELLS)
def test_beside_other_columns_it_keeps_its_proportions(form, tmp_path):
    frame = pd.DataFrame({"age": AGES, "vec": CELLS[form]})
    fit = kseed.fit_kmeans(frame, 3)
    points = fit.model.space.project(np.c_[AGES, VECTORS])[0][:, 1:]
    ratios = pdist(points) / pdist(VECTORS)
    assert ratios == pytest.approx(ratios.mean(), rel=1e-3)
    assert np.linalg.eigvalsh(np.cov(points.T))[-1] == pytest.approx(1, abs=0.05)
    kseed.save_model(fit, tmp_path / "m")
    np.testing.assert_array_equal(kseed.load_model(tmp_path / "m").assign(frame), fit.labels)


def test_one_bad_vector_does_not_set_the_scale():
    def scale(rows):
        frame = pd.DataFrame({"age": AGES, "vec": rows.tolist()})
        return kseed.fit_kmeans(frame, 3).model.space.encoders[1].scale

    assert scale(np.r_[VECTORS[1:], [[1e6] * 4]]) == pytest.approx(scale(VECTORS), rel=0.1)


def test_no_coordinate_passes_for_an_identifier():
    frame = pd.DataFrame({"vec": np.c_[np.arange(300), VECTORS].tolist()})
    assert len(kseed.fit_kmeans(frame, 3).columns) == 5
