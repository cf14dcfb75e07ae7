"""Errors that a user can fix. Their text is shown as it stands: cause, place, then the fix."""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any, TypeVar

from .notes import Note, option

Entry = TypeVar("Entry")

kernel_faults: list[str] = []  # why kernels do not compile in this process, once that is known


class KseedError(ValueError):
    """Base of every error that kseed raises on purpose. As a string, it is worded for Python."""

    def __init__(self, text: str) -> None:
        self.note = Note(text)
        super().__init__(self.note.for_python())


class DataError(KseedError):
    """The data or a file is at fault. The command exits with 1."""


class NoRowsError(DataError):
    """An input is empty, which one part among many may be."""


class UsageError(KseedError):
    """An option is at fault. The command exits with 2."""


class KernelError(RuntimeError):
    """A kernel cannot be compiled. Its caller has a slower way."""


def choice(entries: Mapping[str, Entry], name: str, keyword: str) -> Entry:
    """The entry of a name table that the user chose with `keyword`."""
    if not isinstance(name, str) or name not in entries:
        raise UsageError(f"{option(keyword)} must be one of {', '.join(entries)}, not {name!r}.")
    return entries[name]


def whole_number(value: Any, keyword: str, least: int = 1) -> int:
    """The value of `keyword`, which must be an integer from `least` up."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise UsageError(
            f"{option(keyword)} must be a whole number of at least {least}, not {value!r}."
        )
    return int(value)


def check_sigma(sigma: float | None) -> None:
    """A Gaussian's width, where one is given, must be positive and finite."""
    if sigma is not None and not 0 < sigma < math.inf:
        raise UsageError(f"{option('sigma')} must be a positive number, not {sigma}.")
