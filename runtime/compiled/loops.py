"""Loops that NumPy cannot express: compiled for a large job, and interpreted for a small one.

Such a loop takes scalars, arrays and named tuples of those. It makes no array, calls only functions
that are marked as `part`, and does its arithmetic in float64, so both routes give the same result.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numpy as np

from ..errors import KernelError
from .readiness import worth_loading

Run = Callable[..., Any]  # takes a loop and its arguments
Function = TypeVar("Function", bound=Callable[..., Any])

_parts: list[tuple[Callable[..., Any], bool]] = []


def part(function: Function, strict: bool = True) -> Function:
    """Let loops call `function`. Unless it is `strict`, the two routes may round differently."""
    _parts.append((function, strict))
    return function


def loop_runner(seconds: float) -> Run:
    """The way to run the loops of a job that would take the interpreter about so long."""
    return _run_compiled if worth_loading(seconds) else _run_interpreted


def _run_interpreted(loop: Callable[..., Any], *arguments: Any) -> Any:
    return loop(*map(_viewed, arguments))


def _viewed(argument: Any) -> Any:
    """Indexing a memoryview gives plain numbers, several times quicker than NumPy's scalars."""
    if isinstance(argument, tuple):
        return type(argument)(*map(_viewed, argument))
    return argument.data if isinstance(argument, np.ndarray) else argument


def _run_compiled(loop: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return _kernel_of(loop)(*arguments)
    except KernelError:
        return _run_interpreted(loop, *arguments)


@cache
def _kernel_of(loop: Callable[..., Any]) -> Callable[..., Any]:
    from .jit import kernel, register_part

    for function, strict in _parts:
        register_part(function, strict)
    return kernel(loop, strict=True)
