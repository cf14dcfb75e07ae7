"""kseed in scikit-learn's terms. This needs the `sklearn` extra."""

import logging
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from ..features.model import Assigned, Model
from ..geometry.distances import squared_distances
from ..labelling.centers import Priced, Rule
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.errors import DataError
from ..runtime.threads import thread_limit
from ..tabular.read import as_table
from .kmeans import choose_seeds, fit_kmeans
from .result import Clustering
from .spectral import fit_spectral

try:
    from sklearn import base, exceptions
    from sklearn.utils import validation

    from .estimator_terms import runs_of, seed_of, starts_of
except ImportError as error:
    raise ImportError("This needs scikit-learn: pip install 'kseed[sklearn]'") from error

_INPUT = {"dtype": [np.float64, np.float32], "accept_sparse": "csr"}
_log = logging.getLogger("kseed")


class _Clusterer(base.ClusterMixin, base.BaseEstimator):  # type: ignore[misc]
    """Parameters other than `n_clusters` are passed on as keywords of the same name."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored."""
        X = validation.validate_data(self, X, **_INPUT)
        weights = validation._check_sample_weight(sample_weight, X, dtype=np.float64)
        options = self.get_params() | {"random_state": seed_of(self.random_state), "raw": True}
        fit = self._fit(X, weights, options.pop("n_clusters"), options)
        self.model_, self.labels_ = fit.model, fit.labels
        self.cluster_centers_, self.n_clusters_ = self._centers_of(fit).astype(X.dtype), fit.k
        self.inertia_, self.n_iter_ = fit.cost, max(1, fit.iterations)
        self._fitted_centers = self.cluster_centers_.copy()
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Indices:
        """The labels of `fit`."""
        return self.fit(X, y, sample_weight).labels_

    def predict(self, X: Any) -> Indices:
        """The cluster of each row."""
        return self._assigned(X).labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        if tags.transformer_tags:
            tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _fit(self, X: Any, weights: Floats, k: Any, options: dict[str, Any]) -> Clustering:
        raise NotImplementedError

    def _centers_of(self, fit: Clustering) -> Floats:
        centers: Floats = fit.centers
        return centers

    def _model(self) -> Model:
        model: Model = self.model_
        return model

    def _assigned(self, X: Any) -> Assigned:
        values = self._checked(X)
        with thread_limit(self.threads):
            return self._model().assign(values)

    def _checked(self, X: Any) -> Any:
        validation.check_is_fitted(self)
        return validation.validate_data(self, X, **_INPUT, order="C", reset=False)


class KMeans(base.ClassNamePrefixFeaturesOutMixin, base.TransformerMixin, _Clusterer):  # type: ignore[misc]
    """scikit-learn's `KMeans`, with the keywords of `fit_kmeans` too.

    `n_clusters` may be "auto", or None with `max_size`; `n_clusters_` is the outcome. By default,
    given centers are refined by Lloyd steps alone, and seeds by the swap search.
    """

    def __init__(
        self,
        n_clusters: int | str | None = 8,
        *,
        init: Any = None,
        n_init: int | str = "auto",
        max_iter: int | None = None,
        tol: float | None = None,
        verbose: int = 0,
        random_state: Any = 0,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        method: str = "kmeans++",
        trials: int | str | None = None,
        similarity: Any = None,
        sigma: float | None = None,
        refine: str | None = None,
        restarts: int = 1,
        sample: int | None = None,
        min_size: float | None = None,
        max_size: float | None = None,
        balance: str | float | None = None,
        outliers: str | float | None = None,
        scale: str | None = None,
        metric: str | None = None,
        threads: int | None = None,
    ) -> None:
        self.n_clusters, self.init, self.n_init, self.max_iter = n_clusters, init, n_init, max_iter
        self.tol, self.verbose, self.copy_x, self.algorithm = tol, verbose, copy_x, algorithm
        self.method, self.trials, self.similarity, self.sigma = method, trials, similarity, sigma
        self.refine, self.restarts, self.sample, self.outliers = refine, restarts, sample, outliers
        self.min_size, self.max_size, self.balance = min_size, max_size, balance
        self.scale, self.metric, self.random_state, self.threads = (
            scale,
            metric,
            random_state,
            threads,
        )

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """`fit`, then `transform`."""
        return self.fit(X, y, sample_weight).transform(X)

    def transform(self, X: Any) -> Matrix:
        """Each row's distance to each center, after `scale` and `metric`."""
        values, model = self._checked(X), self._model()
        centers = np.resize(model.centers, (len(self.cluster_centers_), model.centers.shape[1]))
        squares = squared_distances(model.space.project(values)[0], centers)
        distances = np.sqrt(squares, out=squares) / model.space.unit
        return distances.astype(values.dtype, copy=False)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the cost of `X`, so that higher is better. Trimmed rows cost nothing."""
        labels, squares, _ = self._assigned(X)
        weights = validation._check_sample_weight(sample_weight, squares)
        return -float(squares[labels >= 0] @ weights[labels >= 0])

    def _fit(self, X: Any, weights: Floats, k: Any, options: dict[str, Any]) -> Clustering:
        if isinstance(k, int | np.integer) and k > X.shape[0]:
            raise DataError(f"n_clusters={k} is more than the rows of X (n_samples={X.shape[0]}).")
        del options["verbose"], options["copy_x"]  # X is never changed
        self._n_init = starts_of(self.init, options.pop("n_init"))
        rows = as_table(X)  # the fit is not kept, so it needs no copy of them

        def run(keywords: dict[str, Any]) -> Clustering:
            fit = fit_kmeans(rows, k, weights=weights, **keywords)
            if self.verbose:
                _log.info("A run ended at inertia %g after %d steps.", fit.cost, fit.iterations)
            return fit

        return min(map(run, runs_of(X, k, self._n_init, options)), key=lambda fit: fit.cost)

    def _centers_of(self, fit: Clustering) -> Floats:
        """Scripts count on n_clusters rows, so too few centers are repeated."""
        k = self.n_clusters if isinstance(self.n_clusters, int | np.integer) else fit.k
        if fit.k < k:
            message = f"X has too few distinct rows for n_clusters={k}: only {fit.k} are used."
            warnings.warn(message, exceptions.ConvergenceWarning, 3)
        return np.resize(fit.centers, (k, fit.centers.shape[1]))

    def _model(self) -> Model:
        """Scripts sort or replace `cluster_centers_`, and expect predictions to follow."""
        model, centers = super()._model(), np.asarray(self.cluster_centers_)
        if np.array_equal(centers, self._fitted_centers):
            return model
        rule = (
            Rule() if isinstance(model.rule, Priced) else model.rule
        )  # prices suit their own centers
        return replace(model, centers=model.space.project(centers.astype(float))[0], rule=rule)

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)


class Spectral(_Clusterer):
    """`fit_spectral` as an estimator that can also label new rows. None estimates `n_clusters`."""

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        knn: int | None = None,
        sigma: float | None = None,
        mutual: bool = False,
        method: str = "kmeans++",
        trials: int | str | None = None,
        max_iter: int | None = None,
        restarts: int | None = None,
        scale: str | None = None,
        metric: str | None = None,
        random_state: Any = 0,
        threads: int | None = None,
    ) -> None:
        self.n_clusters, self.knn, self.sigma, self.mutual = n_clusters, knn, sigma, mutual
        self.trials, self.max_iter, self.restarts = trials, max_iter, restarts
        self.method, self.scale, self.metric = method, scale, metric
        self.random_state, self.threads = random_state, threads

    def _fit(self, X: Any, weights: Floats, k: Any, options: dict[str, Any]) -> Clustering:
        return fit_spectral(X, k, weights=weights, **options)


def sklearn_init(method: str = "kmeans++", **options: Any) -> Callable[..., Matrix]:
    """A seeder as the `init=` of scikit-learn's `KMeans`. `options` go to `choose_seeds`."""
    return partial(_seed_rows, method=method, **options)


def _seed_rows(X: Any, n_clusters: int, random_state: Any, **options: Any) -> Matrix:
    picks = choose_seeds(X, n_clusters, random_state=seed_of(random_state), **options)
    rows = X[np.resize(picks, n_clusters)]  # scikit-learn wants k even from fewer distinct rows
    return rows if isinstance(rows, np.ndarray) else np.asarray(rows.toarray())
