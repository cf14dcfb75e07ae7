"""The checks that the parts of a stored model must pass."""

from typing import Any

import numpy as np

from .errors import DataError


def require(holds: Any, fault: str) -> None:
    if not holds:
        raise DataError(fault)


def require_shape(array: Any, shape: tuple[int, ...], name: str, kind: str = "f") -> None:
    is_array = isinstance(array, np.ndarray) and array.dtype.kind == kind
    require(is_array and array.shape == shape, f"{name} has the wrong shape")
