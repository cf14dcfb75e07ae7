"""The one door to Numba. Import it only on the path of a large job: it takes a while to load.

Kernels are serial and release the GIL; `threads.parallel_map` runs them side by side, because
Numba's own threading aborts under Python threads and after a fork.
"""

import hashlib
import os
import sys
import threading
from collections.abc import Callable, Hashable
from functools import cache, wraps
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable

from ..errors import KernelError, kernel_faults
from ..progress import announce
from . import readiness

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would assume that infinity and NaN never occur.
_OPTIONS = {"nogil": True, "fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
_STRICT = _OPTIONS | {"fastmath": False}
_compiling = threading.RLock()

if hasattr(os, "register_at_fork"):  # a child must not inherit a half-done compile
    os.register_at_fork(
        before=_compiling.acquire,
        after_in_parent=_compiling.release,
        after_in_child=_compiling.release,
    )


def subroutine(function: Function) -> Function:
    """Compile `function` for calls from kernels only. It cannot make or return an array.

    In exchange it counts no references, which takes an atomic operation for each array it touches.
    """
    return cast(Function, numba.njit(function, forceinline=True, _nrt=False, **_OPTIONS))


def strict_subroutine(function: Function) -> Function:
    """A subroutine that rounds each operation as written, as NumPy does."""
    return cast(Function, numba.njit(function, forceinline=True, _nrt=False, **_STRICT))


def allocator(function: Function) -> Function:
    """A subroutine that makes arrays, which Python can call too. Keep it out of inner loops."""
    return cast(Function, register_jitable(_nrt=True, **_OPTIONS)(function))


@cache
def register_part(function: Callable[..., Any], strict: bool) -> None:
    """Make a plain function a subroutine wherever kernels call it. Python still interprets it."""
    register_jitable(forceinline=True, _nrt=False, **(_STRICT if strict else _OPTIONS))(function)


def kernel(function: Function, strict: bool = False) -> Function:
    """Compile `function` on first use for each mix of argument types, and cache it on disk.

    Arguments are scalars, arrays and named tuples of those. Outputs must be C-ordered arrays.
    Numba has no float16, so such an array arrives as uint16: read it with `simd_rows.value`.
    A `strict` kernel rounds each operation as written, as Python does.
    """
    options = _STRICT if strict else _OPTIONS
    variants: dict[Hashable, Any] = {}

    @wraps(function)
    def call(*arguments: Any) -> Any:
        plain = tuple(map(_plain, arguments))
        key = tuple(map(_kind, plain))
        if key not in variants:
            with _compiling:
                if key not in variants:
                    variants[key] = _loaded(function, plain, options)
        return variants[key](*plain)

    return cast(Function, call)


class _Writable:
    """Shows read-only memory as writable, since Numba would compile each kernel again for it."""

    def __init__(self, array: np.ndarray[Any, Any]) -> None:
        self.owner = array
        self.__array_interface__ = array.__array_interface__ | {"data": (array.ctypes.data, False)}


def _plain(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        array = np.ascontiguousarray(argument)
        if not array.flags.writeable:
            array = np.asarray(_Writable(array))
        return array.view(np.uint16) if array.dtype.char == "e" else array
    if isinstance(argument, tuple):
        return type(argument)(*map(_plain, argument))
    return argument


def _kind(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return argument.dtype, argument.ndim
    return tuple(map(_kind, argument)) if isinstance(argument, tuple) else type(argument)


def _loaded(function: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    if numba.config.DISABLE_JIT:
        kernel_faults.append("NUMBA_DISABLE_JIT is set")
    if not kernel_faults:
        announce("Loading kernels (the first large run compiles them)")
        try:
            compiled = _compile(function, tuple(map(numba.typeof, arguments)), options)
            readiness.loaded.append(function.__name__)
            return compiled
        except Exception as error:  # a Numba that does not suit raises nearly anything
            kernel_faults.append(f"{type(error).__name__}: {error}")
    raise KernelError(kernel_faults[0])


def _compile(function: Any, signature: tuple[Any, ...], options: dict[str, Any]) -> Any:
    # Each variant gets cache files of its own. Processes that compile at once then cannot cross
    # them, and an edit to any kernel's source leads to new ones.
    identity = f"{_source_digest(function.__module__)}{signature}"
    digest = hashlib.sha256(identity.encode()).hexdigest()[:16]
    variant = FunctionType(function.__code__, function.__globals__, function.__name__)
    variant.__qualname__ = f"{function.__name__}_{digest}"
    try:
        return numba.njit(signature, cache=True, **options)(variant)
    except Exception:  # a damaged cache raises nearly anything; a real fault recurs below
        pass
    try:
        fresh = numba.njit(cache=True, **options)(variant)
        fresh.recompile()  # empties the cache's index
        fresh.compile(signature)
        return fresh
    except (OSError, RuntimeError):  # nowhere to write
        return numba.njit(signature, **options)(variant)


@cache
def _source_digest(name: str) -> str:
    """A hash of a module's source and constants, and of all in this package that it draws on."""
    digest, package, names = hashlib.sha256(), f"{__name__.partition('.')[0]}.", [name]
    for name in names:
        module = sys.modules[name]
        digest.update(Path(str(module.__file__)).read_bytes())
        for key, value in sorted(vars(module).items()):
            if isinstance(value, int | float | bytes | np.generic | np.ndarray):
                digest.update(f"{key}{np.asarray(value).tolist()}".encode())
            home = value.__name__ if isinstance(value, ModuleType) else None
            home = str(home or getattr(value, "__module__", ""))
            if home.startswith(package) and home not in names:
                names.append(home)
    return digest.hexdigest()
