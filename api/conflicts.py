"""The options that contradict or need each other, for the command and for Python alike."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..runtime.errors import UsageError
from ..runtime.notes import option


class Given(NamedTuple):
    """An option that is set to `value`, or without that, to anything but a `neutral` one."""

    name: str
    value: str | None = None
    neutral: tuple[object, ...] = ()

    def holds(self, options: Mapping[str, Any]) -> bool:
        found = options.get(self.name)
        if found is None or found is False:
            return False
        if isinstance(found, str | int | float):
            return found == self.value if self.value else found not in self.neutral
        if isinstance(found, range):  # of k, which is then chosen
            return self.value == "auto"
        is_empty = isinstance(found, Sequence | Mapping) and not found
        return not (self.value or is_empty)

    def spelled(self, options: Mapping[str, Any]) -> str:
        """With its value, where that is what matters."""
        found = options.get(self.name)
        shown = found if self.neutral or isinstance(found, range) else self.value
        return option(self.name, shown if isinstance(shown, str | range) else None)


def _each(names: str) -> list[Given]:
    return [Given(name) for name in names.split()]


_CATEGORIES = Given("categories", neutral=("auto", "none"))
_SCALE = Given("scale", neutral=("none",))
_SIMILARITY = Given("similarity", neutral=("inverse-square",))
_LIMITS = _each("min_size max_size balance")
_WITH_WORDS = _each("text describe")
_ABOUT_ROWS = [
    *_each("per exclude describe weights categories column_weights missing na text transpose"),
    *_each("stability truth model distance confidence memory workers scheduler"),
    _SCALE,
]

# An option, those that cannot stand beside it, and why.
_CONFLICTS: list[tuple[Given, list[Given], str]] = [
    (
        Given("init"),
        [
            Given("k", "auto"),
            Given("method", neutral=("kmeans++",)),
            Given("restarts", neutral=(1,)),
            *_each("trials similarity sigma"),
        ],
        "which gives the starting centers",
    ),
    (
        Given("affinity"),
        [*_each("knn sigma mutual"), Given("metric", neutral=("euclidean",)), *_ABOUT_ROWS],
        "whose input is a graph",
    ),
    (Given("metric", "precomputed"), [Given("columns"), *_ABOUT_ROWS], "whose input is distances"),
    (
        Given("text"),
        [
            *_each("columns exclude column_weights"),
            _CATEGORIES,
            _SCALE,
            Given("metric", neutral=("cosine",)),
            Given("missing", "mean"),
        ],
        "which compares texts alone",
    ),
    (
        Given("transpose"),
        [_CATEGORIES, *_each("per weights truth describe text")],
        "which makes rows of the columns",
    ),
    (Given("metric", "haversine"), [Given("scale", neutral=("auto", "none"))], "which is in km"),
    (Given("similarity", "cosine"), [Given("metric", "euclidean")], "which compares directions"),
    (
        Given("refine", "none"),
        [Given("outliers", neutral=("none",)), Given("max_iter"), *_LIMITS],
        "which leaves the seeds as they are",
    ),
    (Given("method", "random"), [Given("trials", neutral=(1,))], "which draws once for each seed"),
    (Given("trials", "all"), [_SIMILARITY], "which makes no draws"),
    (Given("outliers", neutral=("auto", "none", "0%", 0)), _LIMITS, "which leaves rows out"),
    (Given("workers"), [Given("scheduler")], "which starts a cluster of its own"),
    (Given("quiet"), [Given("verbose")], "which shows no summary"),
]

# An option, and one without which it would do nothing, where the command has that one.
_NEEDS: list[tuple[Given, Given]] = [
    (Given("embed_model"), Given("embed")),
    (Given("embed_cache"), Given("embed")),
    (Given("embed"), Given("text")),
    (_SIMILARITY, Given("method", "orss")),
    (Given("similarity", "gaussian"), Given("sigma")),
    (Given("sigma"), Given("similarity", "gaussian")),
    (Given("distance"), Given("out")),
    (Given("confidence"), Given("out")),
]


def check_conflicts(options: Mapping[str, Any]) -> None:
    """`options` has every keyword of a function or a command, whether it is set or not."""
    for first, others, reason in _CONFLICTS:
        for other in others if first.holds(options) else ():
            if other.holds(options):
                raise UsageError(
                    f"{other.spelled(options)} does not go with {first.spelled(options)}, "
                    f"{reason}. Change one of them."
                )
    if Given("stop_words").holds(options) and not any(o.holds(options) for o in _WITH_WORDS):
        raise UsageError(f"{option('stop_words')} needs {option('text')}. Add that.")
    for first, needed in _NEEDS:
        if first.holds(options) and needed.name in options and not needed.holds(options):
            raise UsageError(f"{first.spelled(options)} needs {needed.spelled(options)}. Add that.")
