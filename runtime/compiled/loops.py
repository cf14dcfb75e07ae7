"""Loops that NumPy cannot express: compiled for a large job, and interpreted for a small one.

Such a loop takes scalars and flat arrays. It makes no array, calls no other function of ours, and
does its arithmetic in float64, so both routes give the very same result.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ..errors import KernelError
from .readiness import worth_loading

Run = Callable[..., Any]  # takes a loop and its arguments


def loop_runner(seconds: float) -> Run:
    """The way to run the loops of a job that would take the interpreter about so long."""
    return _run_compiled if worth_loading(seconds) else _run_interpreted


def _run_interpreted(loop: Callable[..., Any], *arguments: Any) -> Any:
    # Indexing a memoryview gives plain numbers, several times quicker than NumPy's scalars.
    return loop(*(a.data if isinstance(a, np.ndarray) else a for a in arguments))


def _run_compiled(loop: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return _kernel_of(loop)(*arguments)
    except KernelError:
        return _run_interpreted(loop, *arguments)


@cache
def _kernel_of(loop: Callable[..., Any]) -> Callable[..., Any]:
    from .jit import kernel

    return kernel(loop, strict=True)
