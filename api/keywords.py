"""The keywords that all public functions share, declared once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from inspect import Parameter, Signature, cleandoc, signature
from typing import Any, TypedDict, TypeVar

import numpy as np

from ..features.preparation import Preparation
from ..runtime.errors import UsageError, whole_number
from ..runtime.notes import option
from .conflicts import check_conflicts

Function = TypeVar("Function", bound=Callable[..., Any])

_MOST_KS = 500  # in a range; each takes a fit
_LONGEST_SHOWN = 200  # characters of an argument, in the call that a report quotes


class Shared(TypedDict, total=False):
    """Shared keywords:
        columns, exclude: The only columns to use, and those to leave out: names or patterns.
        per: Roll a log up to one row for each value of this column, and cluster those.
        weights: One number for each row, or the name of a column.
        categories: "auto", "all", "none", or the columns to use as categories.
        column_weights: For some columns, a factor on their squared distances.
        scale: "auto", "none", "standard" or "robust".
        metric: "euclidean", "cosine", "correlation" or "haversine".
        missing: For a row with a blank: "auto", "skip" (label -1), "mean" or "error".
        na: Further values that stand for a blank.
        text: Cluster by the words of this column alone, or of several as one text.
        stop_words: Further words to ignore, or the path of a file of them.
        embed, embed_model: Cluster `text` by meaning, with this model from the hub or a folder.
        embed_cache: The path of a file that keeps the vectors for later runs.
        transpose: Cluster the columns.
        raw: Take a table as it is, like a matrix, and texts with their boilerplate.
        random_state: The seed of all random choices; None for a fresh one.
        threads: All cores by default. The result does not depend on it.

    Raises:
        UsageError: An option is wrong.
        DataError: The data cannot be clustered.
    """

    columns: Sequence[str]
    exclude: Sequence[str]
    per: str | None
    weights: Any
    categories: str | Sequence[str] | None
    column_weights: Mapping[str, float] | None
    scale: str | None
    metric: str | None
    missing: str | None
    na: Sequence[str]
    text: str | Sequence[str] | None
    stop_words: Sequence[str]
    embed: bool
    embed_model: str | None
    embed_cache: str | None
    transpose: bool
    raw: bool
    random_state: int | None
    threads: int | None


_DEFAULTS = vars(Preparation()) | {"random_state": 0, "threads": None}


def takes_shared(function: Function) -> Function:
    """Show `**shared` in the function's signature and help as the keywords that it stands for."""
    declared: Signature = signature(function)
    *own, _ = declared.parameters.values()
    shared = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=_DEFAULTS[name], annotation=kind)
        for name, kind in Shared.__annotations__.items()
    ]
    vars(function)["__signature__"] = declared.replace(parameters=own + shared)
    function.__doc__ = f"{cleandoc(function.__doc__ or '')}\n\n{cleandoc(Shared.__doc__ or '')}"
    return function


@dataclass(frozen=True)
class Call:
    """One call of a public function, with every keyword but the data."""

    function: Callable[..., Any]
    options: Mapping[str, Any]

    @classmethod
    def checked(
        cls,
        function: Callable[..., Any],
        arguments: Mapping[str, Any],
        completed: Callable[[dict[str, Any]], dict[str, Any]] = dict,
    ) -> "Call":
        """`arguments` are the function's `locals()` on entry, which may be `completed`."""
        defaults, shared = _defaults(function), arguments["shared"]
        if unknown := sorted(shared.keys() - defaults.keys()):
            raise TypeError(
                f"{function.__name__}() got an unexpected keyword argument {unknown[0]!r}"
            )
        given = {**arguments, **shared}
        options = completed({name: given.get(name, default) for name, default in defaults.items()})
        check_conflicts(options)
        return cls(function, options)

    @property
    def threads(self) -> int | None:
        threads: int | None = self.options["threads"]
        return threads

    def generator(self) -> np.random.Generator:
        """A source of random choices, which starts anew from `random_state` each time."""
        state = self.options["random_state"]
        seed = None if state is None else whole_number(state, "random_state", 0)
        return np.random.default_rng(seed)

    def __str__(self) -> str:
        """With the arguments that differ from their defaults."""
        words = ["X"]
        for name, default in _defaults(self.function).items():
            value = self.options[name]
            is_unset = value is None and not default and name != "random_state"
            if not is_unset and (type(value) is not type(default) or value != default):
                is_plain = isinstance(value, str | int | float | tuple | list | dict | range | None)
                text = repr(value) if is_plain else "..."
                words.append(f"{name}={text if len(text) < _LONGEST_SHOWN else '...'}")
        return f"kseed.{self.function.__name__}({', '.join(words)})"


@cache
def _defaults(function: Callable[..., Any]) -> dict[str, Any]:
    _, *parameters = signature(function).parameters.values()
    return {parameter.name: parameter.default for parameter in parameters}


def checked_range(ks: range) -> range:
    if not ks or ks.step != 1 or ks.start < 1 or ks[_MOST_KS:]:
        raise UsageError(
            f"{option('k')} must be a run of 1 to {_MOST_KS} numbers, from 1 or higher."
        )
    return ks
