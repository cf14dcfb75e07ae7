"""k-means seeding, k-means and spectral clustering on arrays and DataFrames."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api.kmeans import choose_seeds as choose_seeds
    from .api.kmeans import fit_kmeans as fit_kmeans
    from .api.result import Clustering as Clustering
    from .geometry.errors import DataError as DataError
    from .geometry.errors import KseedError as KseedError
    from .geometry.errors import UsageError as UsageError

__version__ = "0.1.0"

# Names load on first use, so that `kseed --help` imports no numeric library.
_HOMES = {
    "Clustering": "api.result",
    "DataError": "geometry.errors",
    "KseedError": "geometry.errors",
    "UsageError": "geometry.errors",
    "choose_seeds": "api.kmeans",
    "fit_kmeans": "api.kmeans",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
