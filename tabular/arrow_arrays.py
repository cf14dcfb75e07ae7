"""Arrow arrays as NumPy arrays. Arrow's own conversion would load pandas."""

from typing import Any

import numpy as np
import pyarrow as pa


def viewed(array: Any) -> Any:
    """Integers or floats, with NaN for nulls."""
    kind = "f" if pa.types.is_floating(array.type) else str(array.type)[0]
    valid, data = array.buffers()
    span = slice(array.offset, array.offset + len(array))
    values = np.frombuffer(data, f"{kind}{array.type.bit_width // 8}", span.stop)[span]
    if not array.null_count:
        return values
    present = np.unpackbits(np.frombuffer(valid, np.uint8), bitorder="little")[span]
    return np.where(present, values, np.nan)
