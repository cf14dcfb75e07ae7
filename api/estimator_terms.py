"""scikit-learn's ways to give starts, random states and weights, in the terms of our functions."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import validation

from ..runtime.arrays import Floats
from ..runtime.errors import UsageError, choice, whole_number

_SEEDERS = {"k-means++": "kmeans++", "random": "random"}
_AUTO_STARTS = 10  # what n_init="auto" means for random seeds or a function's
_STARTS_PER_SEARCH = 10  # one swap search ends lower than the best of this many plain runs
_FEW_STEPS = 10  # whoever allows fewer wants to see just those, and no search
_TOL = 1e-4  # scikit-learn's default


def seed_of(random_state: Any) -> int:
    """An integer as it is, or one drawn from None or a RandomState."""
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int(validation.check_random_state(random_state).randint(2**31 - 1))


def starts_of(init: Any, n_init: Any) -> int:
    if n_init != "auto":
        return whole_number(n_init, "n_init")
    return _AUTO_STARTS if callable(init) or (isinstance(init, str) and init == "random") else 1


def runs_of(X: Any, k: Any, n_init: int, options: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The keywords of `fit_kmeans` for each run that `init` and `n_init` ask for."""
    init, max_iter = options.pop("init"), options["max_iter"]
    choice(dict.fromkeys(["lloyd", "elkan"]), options.pop("algorithm"), "algorithm")
    if init is None or isinstance(init, str):
        if init is not None:
            options["method"] = _seeder(init, options["method"])
        is_brief = max_iter is not None and whole_number(max_iter, "max_iter") < _FEW_STEPS
        refine = options["refine"] or ("kmeans2" if is_brief else "swap")
        restarts = -(-n_init // _STARTS_PER_SEARCH) if refine == "swap" else n_init
        restarts = max(restarts, whole_number(options["restarts"], "restarts"))
        yield options | {"refine": refine, "restarts": restarts}
        return
    if not options["refine"]:  # given centers lead where they do in scikit-learn
        options |= {"refine": "kmeans2", "tol": _TOL if options["tol"] is None else options["tol"]}
    if callable(init):
        state = np.random.RandomState(options["random_state"] % 2**32)
        for _ in range(n_init):
            yield options | {"init": _centers(init(X, k, random_state=state), X, k)}
        return
    if n_init > 1:
        warnings.warn(f"init holds centers, so n_init={n_init} gives one run.", RuntimeWarning, 4)
    yield options | {"init": _centers(init, X, k)}


def _seeder(init: str, method: str) -> str:
    named = choice(_SEEDERS, init, "init")
    if method not in ("kmeans++", named):
        raise UsageError(f"init={init!r} and method={method!r} name two seeders: leave one out.")
    return named


def _centers(init: Any, X: Any, k: Any) -> Floats:
    centers: Floats = validation.check_array(
        init.toarray() if issparse(init) else init, dtype=np.float64
    )
    if centers.shape != (len(centers) if k in (None, "auto") else k, X.shape[1]):
        raise UsageError(
            f"init has the shape {centers.shape}, but n_clusters is {k} and X has {X.shape[1]} "
            "features."
        )
    return centers
