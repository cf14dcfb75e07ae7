"""k-means seeding, k-means, spectral and density clustering on arrays and DataFrames."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api.compare import compare as compare
    from .api.density import DensityClustering as DensityClustering
    from .api.density import fit_density as fit_density
    from .api.estimators import KMeans as KMeans
    from .api.estimators import Spectral as Spectral
    from .api.estimators import sklearn_init as sklearn_init
    from .api.kmeans import choose_seeds as choose_seeds
    from .api.kmeans import fit_kmeans as fit_kmeans
    from .api.result import Clustering as Clustering
    from .api.result import SpectralClustering as SpectralClustering
    from .api.saved import SavedModel as SavedModel
    from .api.saved import load_model as load_model
    from .api.saved import save_model as save_model
    from .api.spectral import fit_spectral as fit_spectral
    from .runtime.errors import DataError as DataError
    from .runtime.errors import KseedError as KseedError
    from .runtime.errors import UsageError as UsageError

__version__ = "0.3.0"

# Names load on first use, so that `kseed --help` imports no numeric library.
_HOMES = {
    "Clustering": "api.result",
    "DataError": "runtime.errors",
    "DensityClustering": "api.density",
    "KMeans": "api.estimators",
    "KseedError": "runtime.errors",
    "SavedModel": "api.saved",
    "Spectral": "api.estimators",
    "SpectralClustering": "api.result",
    "UsageError": "runtime.errors",
    "choose_seeds": "api.kmeans",
    "compare": "api.compare",
    "fit_density": "api.density",
    "fit_kmeans": "api.kmeans",
    "fit_spectral": "api.spectral",
    "load_model": "api.saved",
    "save_model": "api.saved",
    "sklearn_init": "api.estimators",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
