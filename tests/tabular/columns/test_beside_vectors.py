"""Numbers beside a vector, when directions are compared."""

import numpy as np
import pandas as pd
import pytest
from plain_kmeans import same_groups

from kseed import fit_kmeans

RNG = np.random.default_rng(0)
TRUTH = np.arange(90) % 3
VECTORS = np.eye(20)[TRUTH] + RNG.normal(0, 0.02, (90, 20))
PAGES = RNG.integers(1, 40, 90)
IN_A_CELL = pd.DataFrame({"e": list(VECTORS), "page": PAGES})
SPREAD = pd.DataFrame(VECTORS).add_prefix("e_").assign(page=PAGES)


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
@pytest.mark.parametrize("table", [IN_A_CELL, SPREAD])
def test_a_number_beside_a_vector_is_left_out(table, metric):
    fit = fit_kmeans(table, 3, metric=metric)
    assert same_groups(fit.labels, TRUTH)
    assert fit.prepared.source.head.ignored == {"page": "no part of the vector"}


@pytest.mark.parametrize(
    "options", [{"columns": ["e_*", "page"]}, {"raw": True}, {"metric": "euclidean"}]
)
def test_the_number_counts_on_request(options):
    assert "page" in fit_kmeans(SPREAD, 3, **{"metric": "cosine"} | options).model.columns


def test_a_family_among_many_other_columns_is_no_vector():
    genes = SPREAD.assign(**{name: RNG.random(90) for name in "ABCDEFGHIJ"})
    assert len(fit_kmeans(genes, 3, metric="cosine").model.columns) == genes.shape[1]
