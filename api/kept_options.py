"""The options that a model keeps, and how a refit takes them over."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..features.model import FIXED, FIXED_TOO, KEPT_OPTIONS, Model
from ..labelling.centers import Priced, Rule, WithinRadius
from ..partitioned.prepared import Prepared
from ..report.notes import for_refit
from ..runtime.errors import KseedError, UsageError
from ..runtime.notes import option
from ..tabular.columns.finder import listing

_LIMITS = ("min_size", "max_size", "balance")
_DEFAULTS = ("weights", "describe", "stop_words", "outliers", "transpose", *_LIMITS)
_ELSEWHERE = True  # in place of weights that were no column of the table


def kept_options(given: Mapping[str, Any], data: Prepared, about_k: int | None) -> dict[str, Any]:
    """Those that a model stores for a refit, as plain values. `about_k` prepared the data."""
    kept = {**given, "stop_words": data.options.stop_words}  # a file of them may be gone by then
    kept["k"] = (about_k or "auto") if data.space.text else None
    if isinstance(kept["weights"], str) and os.path.exists(kept["weights"]):  # noqa: PTH110
        kept["weights"] = _ELSEWHERE
    if earlier := data.options.like:
        has_stand_ins = given.get("columns") is not None
        same = FIXED if has_stand_ins else ("columns", *FIXED)
        kept |= {name: (earlier.options or {}).get(name) for name in same}
    return _as_stored(kept)


def prepared_k(model: Model) -> int | None:
    """The k that set how many topics the model's texts were encoded for; None if it was open."""
    k = (model.options or {}).get("k", len(model.centers))
    return None if isinstance(k, str) or not 1 <= k < 1 << 31 else int(k)


def inherited(given: Mapping[str, Any], model: Model) -> dict[str, Any]:
    """The options of a refit: those `given`, and else the model's."""
    if type(model.rule) not in (Rule, Priced, WithinRadius):
        raise UsageError(f"{option('init')} needs a model of k-means, whose clusters have centers.")
    kept, options = model.options or {}, dict(given)
    implied, stated = _implied(model), _as_stored({**given, "k": None})
    for name in (*FIXED, *FIXED_TOO):
        if name in stated and stated[name] not in (kept.get(name), implied.get(name)):
            raise UsageError(
                f"The model of {option('init')} sets the columns and their preparation. Leave out "
                f"{option(name)}, or fit without {option('init')}."
            )
        options[name] = None if name in FIXED else kept.get(name)
    if stated.get("columns") in (None, kept.get("columns")):
        options["columns"] = None
    else:
        _check_stand_ins(stated["columns"], model)
    if (text := model.space.text) and hasattr(text, "model") and not given.get("embed_model"):
        options["embed_model"] = text.model
    replaced = {*stated, *(_LIMITS if stated.keys() & _LIMITS else ())}
    options |= {name: kept.get(name) for name in _DEFAULTS if name not in replaced}
    _check_complete(options, model)
    k = len(model.centers)
    if given.get("k") not in (None, k, len(model.map.clusters(k))):
        raise UsageError(f"A refit keeps the model's {k} clusters. Leave out {option('k')}.")
    return options | implied | {"per": None, "k": None, "like": model}


@contextmanager
def advising(earlier: Model | None) -> Iterator[None]:
    """In a refit, an error tells if its advice needs a fresh fit."""
    try:
        yield
    except KseedError as error:
        if earlier:
            error.note = for_refit(error.note)
            error.args = (error.note.for_python(),)
        raise


def _check_stand_ins(words: Sequence[str], model: Model) -> None:
    """Some of the model's own columns, or its own in other places, stand in for nothing."""
    given, own = ([name.casefold() for name in names] for names in (words, model.columns))
    is_shuffled = len(given) == len(own) and any(
        word != name and word in own for word, name in zip(given, own, strict=True)
    )
    if is_shuffled or set(given) < set(own):
        raise UsageError(
            f"With {option('init')}, {option('columns')} lists the stand-ins for "
            f"{listing(model.columns)}, in that order."
        )


def _implied(model: Model) -> dict[str, Any]:
    """The options that the model's parts tell, also where it is too old to have kept any."""
    implied: dict[str, Any] = {"per": model.rollup.key} if model.rollup else {}
    if text := model.space.text:
        return implied | {"text": list(model.columns), "embed": hasattr(text, "digest")}
    return implied | ({"metric": model.space.metric} if model.space.spherical else {})


def _check_complete(options: Mapping[str, Any], model: Model) -> None:
    if options["weights"] is _ELSEWHERE:
        raise UsageError(
            f"The model's weights were no column of its table. Give those of the new rows with "
            f"{option('weights')}."
        )
    names = {Priced: _LIMITS, WithinRadius: ("outliers",)}.get(type(model.rule), ())
    if model.options is None and names and all(options[name] is None for name in names):
        raise UsageError(
            "This model is too old to have kept its limits. Give "
            f"{' or '.join(map(option, names))} again."
        )


def _as_stored(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are set, with the types that they have in a model's file."""
    present = (name for name in KEPT_OPTIONS if options.get(name) is not None)
    plain = {name: _plain(name, options[name]) for name in present}
    return {name: value for name, value in plain.items() if value or type(value) is float}


def _plain(name: str, value: Any) -> Any:
    if (kind := KEPT_OPTIONS[name]) in (bool, str):
        return kind(value)
    if isinstance(value, str | os.PathLike):
        return [str(value)] if kind is list else str(value)
    if name == "weights":
        return _ELSEWHERE
    if isinstance(value, Mapping):
        return {str(column): float(weight) for column, weight in value.items()}
    return [str(item) for item in value] if np.iterable(value) else float(value)
