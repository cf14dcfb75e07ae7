"""kseed in scikit-learn's terms. This needs the `sklearn` extra."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from ..geometry.distances import squared_distances
from ..geometry.nearest.search import Nearest
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.threads import thread_limit
from .kmeans import choose_seeds, fit_kmeans
from .result import Clustering
from .spectral import fit_spectral

try:
    from sklearn import base
    from sklearn.utils import validation
except ImportError as error:
    raise ImportError("This needs scikit-learn: pip install 'kseed[sklearn]'") from error

_DTYPES = [np.float64, np.float32]
_CANONICAL_UP_TO = 2000  # rows; sorting more would show in the time of a fit


class _Clusterer(base.ClusterMixin, base.BaseEstimator):  # type: ignore[misc]
    """Parameters other than `n_clusters` are passed on as keywords of the same name."""

    _cluster: Callable[..., Clustering]

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored."""
        X = validation.validate_data(self, X, dtype=_DTYPES)
        weights = validation._check_sample_weight(sample_weight, X, dtype=np.float64)
        rows, weights, places = _canonical(X, weights)
        options = self.get_params() | {"random_state": _seed(self.random_state)}
        fit = self._cluster(rows, options.pop("n_clusters"), weights=weights, **options)
        self.model_, self.labels_ = fit.model, fit.labels[places]
        self.cluster_centers_, self.n_clusters_ = fit.centers, fit.k
        self.inertia_, self.n_iter_ = fit.cost, max(1, fit.iterations)
        return self

    def predict(self, X: Any) -> Indices:
        """The cluster of each row."""
        return self._nearest(X).labels

    def _nearest(self, X: Any) -> Nearest:
        values = self._checked(X)
        with thread_limit(self.threads):
            return Nearest(*self.model_.assign(values)[:2])

    def _checked(self, X: Any) -> Matrix:
        validation.check_is_fitted(self)
        values: Matrix = validation.validate_data(self, X, dtype=_DTYPES, order="C", reset=False)
        return values


class KMeans(base.ClassNamePrefixFeaturesOutMixin, base.TransformerMixin, _Clusterer):  # type: ignore[misc]
    """`fit_kmeans` as an estimator. `n_clusters` may be "auto"; `n_clusters_` is the outcome."""

    _cluster = staticmethod(fit_kmeans)

    def __init__(
        self,
        n_clusters: int | str = 8,
        *,
        method: str = "kmeans++",
        trials: int | str | None = None,
        similarity: Any = None,
        sigma: float | None = None,
        refine: str = "swap",
        init: Any = None,
        max_iter: int | None = None,
        restarts: int = 1,
        sample: int | None = None,
        scale: str = "none",
        metric: str | None = None,
        random_state: Any = 0,
        threads: int | None = None,
    ) -> None:
        self.n_clusters, self.method, self.trials, self.refine = n_clusters, method, trials, refine
        self.init, self.max_iter, self.restarts, self.sample = init, max_iter, restarts, sample
        self.similarity, self.sigma, self.scale, self.metric = similarity, sigma, scale, metric
        self.random_state, self.threads = random_state, threads

    def transform(self, X: Any) -> Floats:
        """Each row's distance to each center, after `scale` and `metric`."""
        values, space = self._checked(X), self.model_.space
        squares = squared_distances(space.project(values)[0], self.model_.centers)
        distances: Floats = np.sqrt(squares, out=squares) / space.unit
        return distances

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the cost of `X`, so that higher is better."""
        squares = self._nearest(X).distances
        return -float(np.nansum(squares * validation._check_sample_weight(sample_weight, squares)))

    @property
    def _n_features_out(self) -> int:
        return self.n_clusters_


class Spectral(_Clusterer):
    """`fit_spectral` as an estimator that can also label new rows. None estimates `n_clusters`."""

    _cluster = staticmethod(fit_spectral)

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        knn: int = 10,
        sigma: float | None = None,
        mutual: bool = False,
        method: str = "kmeans++",
        trials: int | str | None = None,
        max_iter: int | None = None,
        restarts: int | None = None,
        scale: str = "none",
        metric: str = "euclidean",
        random_state: Any = 0,
        threads: int | None = None,
    ) -> None:
        self.n_clusters, self.knn, self.sigma, self.mutual = n_clusters, knn, sigma, mutual
        self.trials, self.max_iter, self.restarts = trials, max_iter, restarts
        self.method, self.scale, self.metric = method, scale, metric
        self.random_state, self.threads = random_state, threads


def sklearn_init(method: str = "kmeans++", **options: Any) -> Callable[..., Matrix]:
    """A seeder as the `init=` of scikit-learn's `KMeans`. `options` go to `choose_seeds`."""
    return partial(_seed_rows, method=method, **options)


def _seed_rows(X: Matrix, n_clusters: int, random_state: Any, **options: Any) -> Matrix:
    picks = choose_seeds(X, n_clusters, random_state=_seed(random_state), **options)
    return X[np.resize(picks, n_clusters)]  # scikit-learn wants k even from fewer distinct rows


def _seed(random_state: Any) -> int:
    """An integer as it is, or one drawn from None or a RandomState."""
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int(validation.check_random_state(random_state).randint(2**31 - 1))


def _canonical(X: Matrix, weights: Floats) -> tuple[Matrix, Floats, Indices | slice]:
    """Few rows, sorted and repeated as often as whole weights say, and where each row went.

    scikit-learn asks that a weight of 2 give the very result of a repeated row, in any order.
    """
    copies = np.maximum(weights, 1)
    if copies.sum() > _CANONICAL_UP_TO or (weights % 1).any() or weights.min() < 0:
        return X, weights, slice(None)
    order = np.lexsort(X.T)
    sources = order.repeat(copies[order].astype(np.intp))
    return X[sources], np.minimum(weights[sources], 1), np.unique(sources, return_index=True)[1]
