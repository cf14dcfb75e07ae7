import numpy as np
import pytest
from command import TRIANGLE, blobs
from sklearn import metrics

import kseed

X, TRUTH = blobs(TRIANGLE, 60)


def test_the_true_k_is_recommended_with_its_scores():
    found = kseed.compare(X, range(2, 7))
    three = found.candidates[1]
    assert ([c.k for c in found.candidates], found.recommended_k) == ([2, 3, 4, 5, 6], 3)
    assert three.cost == pytest.approx(kseed.fit_kmeans(X, 3).cost)
    assert three.silhouette == pytest.approx(metrics.silhouette_score(X, TRUTH))
    assert three.calinski_harabasz == pytest.approx(metrics.calinski_harabasz_score(X, TRUTH))
    assert three.davies_bouldin == pytest.approx(metrics.davies_bouldin_score(X, TRUTH))


def test_one_k_races_every_seeder():
    (only,) = kseed.compare(X, 3, refine="none", runs=10).candidates
    excess = {runs.method: runs.excess for runs in only.seeders}
    assert list(excess) == ["kmeans++", "orss", "greedy", "random"]
    assert 0 < excess["kmeans++"] < excess["random"]


def test_many_rows_are_sampled_to_the_same_result_on_any_thread_count():
    many, _ = blobs(TRIANGLE, 5000)
    one, two = (kseed.compare(many, range(2, 5), threads=threads) for threads in (1, 2))
    assert one == two
    assert (one.recommended_k, len(one.notes)) == (3, 3)
    assert one.candidates[1].cost == pytest.approx(2 * len(many), rel=0.02)


@pytest.mark.parametrize(("ks", "tried"), [(range(2, 9), [2, 3]), (range(5, 9), [3])])
def test_k_stops_at_the_number_of_distinct_rows(ks, tried):
    found = kseed.compare(np.repeat(TRIANGLE, 7, axis=0), ks)
    assert [c.k for c in found.candidates] == tried
    assert "distinct" in found.notes[0]


@pytest.mark.parametrize("k", [0, range(0, 4), range(2, 2), range(2, 9, 2), "auto"])
def test_a_wrong_range_is_refused(k):
    with pytest.raises(kseed.UsageError, match="`k`"):
        kseed.compare(X, k)
