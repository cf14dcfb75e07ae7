"""Errors that a user can fix. Their text is shown as it stands: cause, place, then the fix."""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any, TypeVar

Option = TypeVar("Option")

kernel_faults: list[str] = []  # why kernels do not compile in this process, once that is known


class KseedError(ValueError):
    """Base of every error that kseed raises on purpose."""


class DataError(KseedError):
    """The data or a file is at fault. The command exits with 1."""


class NoRowsError(DataError):
    """An input is empty, which one part among many may be."""


class UsageError(KseedError):
    """An option is at fault. The command exits with 2."""


class KernelError(RuntimeError):
    """A kernel cannot be compiled. Its caller has a slower way."""


def choice(options: Mapping[str, Option], name: str, flag: str) -> Option:
    """The entry of a name table that the user chose with `flag`."""
    if not isinstance(name, str) or name not in options:
        raise UsageError(f"{flag} must be one of {', '.join(options)}, not {name!r}.")
    return options[name]


def whole_number(value: Any, flag: str, least: int = 1) -> int:
    """The value of `flag`, which must be an integer from `least` up."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise UsageError(f"{flag} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def check_sigma(sigma: float | None) -> None:
    """A Gaussian's width, where one is given, must be positive and finite."""
    if sigma is not None and not 0 < sigma < math.inf:
        raise UsageError(f"--sigma must be a positive number, not {sigma}.")
