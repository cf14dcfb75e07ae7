"""From a text's token embeddings to one vector, by the modes of sentence-transformers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ...runtime.arrays import Matrix

# Each takes an array of texts by tokens by dimensions, without padding.
MODES: dict[str, Callable[[Matrix], Any]] = {
    "cls": lambda tokens: tokens[:, 0],
    "max": lambda tokens: tokens.max(axis=1),
    "mean": lambda tokens: tokens.mean(axis=1),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=1) / np.sqrt(tokens.shape[1]),
    "weightedmean": lambda tokens: np.average(tokens, 1, np.arange(1, tokens.shape[1] + 1)),
    "lasttoken": lambda tokens: tokens[:, -1],
}
# Older configs have a flag for each mode. Their vectors are joined in this order.
_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}


def pooling_modes(config: Mapping[str, Any]) -> tuple[str, ...]:
    flagged = [mode for flag, mode in _FLAGS.items() if config.get(flag)]
    named = config.get("pooling_mode", flagged or "mean")
    modes = tuple(named) if isinstance(named, list) else (named,)
    if not modes or not all(mode in MODES for mode in modes):
        raise ValueError(f"its pooling mode {named!r} is not one of {', '.join(MODES)}")
    return modes


def pooled(tokens: Matrix, modes: Sequence[str]) -> Matrix:
    return np.hstack([MODES[mode](tokens) for mode in modes], dtype=np.float32)
