"""Names for the array types that the stages pass to each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.floating[Any]]  # rows of float16, float32 or float64
Floats = NDArray[np.float64]
Indices = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]
