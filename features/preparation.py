"""The options for turning a table into points. None leaves a step to the data."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..runtime.errors import DataError, UsageError, choice
from ..runtime.notes import option
from ..tabular.options import ReadOptions

if TYPE_CHECKING:
    from .model import Model

CHOICES = {
    "scale": ("auto", "none", "standard", "robust"),
    "metric": ("euclidean", "cosine", "correlation", "haversine"),
    "missing": ("auto", "skip", "mean", "error"),
}
_ALL_CATEGORIES = ("auto", "all", "none")


@dataclass(frozen=True, kw_only=True, eq=False)
class Preparation:
    """The keywords that all public functions share. `weights` are numbers or a column's name."""

    columns: Sequence[str] = ()
    exclude: Sequence[str] = ()
    describe: Sequence[str] = ()
    per: str | None = None
    weights: Any = None
    categories: str | Sequence[str] | None = None
    column_weights: Mapping[str, float] | None = None
    scale: str | None = None
    metric: str | None = None
    missing: str | None = None
    na: Sequence[str] = ()
    outliers: str | float | None = None
    text: str | Sequence[str] | None = None
    stop_words: Sequence[str] = ()
    embed: bool = False
    embed_model: str | None = None
    embed_cache: str | None = None
    transpose: bool = False
    raw: bool = False
    within: float | None = None  # a distance that the user gave, and so must keep its meaning
    finds_noise: bool = False  # and so must tell the texts that are off topic
    like: "Model | None" = None  # whose columns and scales a refit takes
    is_table: bool = False  # and no matrix, once that is `resolved`

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Preparation":
        """From a call's keywords: its own, and what the others imply."""
        own = {f.name: options[f.name] for f in fields(cls) if options.get(f.name) is not None}
        if options.get("sigma") is not None:  # it is in the data's units
            own["raw"] = True
        own["finds_noise"] = "within" in options and "within" not in own
        if "within" in own:
            own = {"scale": "none", "categories": "none", "missing": "skip"} | own
        if options.get("similarity") == "cosine":
            own.setdefault("metric", "cosine")
        if own.get("metric") == "precomputed" and "affinity" in options:  # there are no points
            del own["metric"]
        if "stop_words" in own:
            own["stop_words"] = _stop_words(own["stop_words"])
        return cls(**own)

    def __post_init__(self) -> None:
        for name, names in CHOICES.items():
            if getattr(self, name) is not None:
                choice(dict.fromkeys(names), getattr(self, name), name)
        weights = {} if self.column_weights is None else self.column_weights
        if not isinstance(weights, Mapping) or not all(map(_is_weight, weights.values())):
            raise UsageError(
                f"{option('column_weights')} takes a number above 0 for each column. To leave a "
                f"column out, use {option('exclude')} or {option('describe')}."
            )
        self.trim  # noqa: B018 (it checks `outliers`)

    def keeping_outliers(self) -> "Preparation":
        return replace(self, outliers="none")

    @property
    def trim(self) -> float:
        """The share of the rows that `outliers` trims."""
        if self.outliers in (None, "auto", "none"):
            return 0.0
        if not 0 <= (trimmed := share(self.outliers, "outliers", "auto, none or ")) < 0.5:
            raise UsageError(f"{option('outliers')} can trim less than 50% of the rows.")
        return trimmed

    @property
    def reading(self) -> ReadOptions:
        """Those that bear on reading a table."""
        categories = self.categories
        if categories is None:
            categories = "none" if self.raw or self._by_direction else "auto"
        is_keyword = isinstance(categories, str) and categories in _ALL_CATEGORIES
        per = None if self.per is None else str(self.per)
        return ReadOptions(
            columns=_names(self.columns),
            exclude=_names(self.exclude),
            describe=_names(self.describe),
            per=self.like.rollup if self.like else per,
            like=self.like,
            weights=self.weights if isinstance(self.weights, str) else None,
            text=None if self.text is None else _names(self.text),
            categories=str(categories) if is_keyword else _names(categories),
            only_place=self.metric == "haversine",
            prefers_place=self.prefers_place,
            prefers_vectors=self._by_direction and not (self.raw or self.transpose),
            transpose=self.transpose,
            missing=self.missing or "auto",
            raw=self.raw,
            na=tuple(map(str, _names([self.na] if isinstance(self.na, Real) else self.na))),
        )

    @property
    def prefers_place(self) -> bool:
        """Whether a distance was given, which is in km if the table turns out to hold places."""
        return self.within is not None and not (self.metric or self.raw) and self.scale == "none"

    @property
    def given_weights(self) -> Any:
        """Those that are no part of the table."""
        return None if isinstance(self.weights, str) else self.weights

    def resolved(self, named: bool) -> "Preparation":
        """With the defaults of a table if the columns are `named`, and else those of a matrix."""
        is_table = named and not self.raw and self.text is None
        automatic = "auto" if is_table and not self._by_direction else "none"
        return replace(
            self,
            is_table=is_table,
            scale=self.scale or automatic,
            missing=self.missing or ("auto" if is_table else "skip"),
            outliers=automatic if self.outliers is None else self.outliers,
        )

    @property
    def _by_direction(self) -> bool:
        """Whoever compares directions holds that the columns share a unit."""
        return self.metric in ("cosine", "correlation")


def share(value: Any, keyword: str, others: str = "") -> float:
    """A percentage such as "5%", or from Python also 0.05."""
    if isinstance(value, str) and (found := re.fullmatch(r"\s*(\d+\.?\d*|\.\d+) ?%\s*", value)):
        return float(found[1]) / 100
    if isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) < 1:
        return float(value)
    raise UsageError(f"{option(keyword)} takes {others}a percentage such as 5%, not {value!r}.")


def _stop_words(given: Any) -> tuple[str, ...]:
    """Words, or the lines of the file that one of them names."""
    words = tuple(map(str, [given] if isinstance(given, os.PathLike) else _names(given)))
    name = words[0] if len(words) == 1 else ""
    if not (re.search(r"[/\\]|\.(txt|csv)$", name) or Path(name[:255]).is_file()):
        return words
    from charset_normalizer import from_path

    try:
        return tuple(str(from_path(name).best() or "").splitlines())
    except OSError as error:
        raise DataError(f"{option('stop_words')}: cannot read {name}: {error.strerror}.") from error


def _is_weight(weight: Any) -> bool:
    return isinstance(weight, Real) and math.isfinite(weight) and 1e-12 <= float(weight) <= 1e12


def _names(given: Any) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(() if given is None else given)
