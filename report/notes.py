"""What the user should know of how the rows were prepared."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from ..features.model import FIXED, FIXED_TOO
from ..features.space import Space
from ..geometry.groups import any_rows
from ..geometry.points import Points
from ..kinds.encoder import Action, Step
from ..kinds.kind import Reason
from ..kinds.place import Place
from ..partitioned.prepared import Prepared
from ..runtime.arrays import Floats, Indices
from ..runtime.notes import Note, option
from ..tabular.columns.finder import Finder
from .text import printable
from .wording import count, listing

NAME_LENGTH = 30  # so that a survey's questions do not fill the summary
_MOST_OUTLIERS = 3  # columns that get a note each
_FEWEST_ALIKE = 8  # fewer columns may well rise together by chance, and make no shape
_DOMINANT = 0.9  # of the squared distances


def for_refit(note: Note) -> Note:
    """Advice to change an option that a refit keeps needs a further step."""
    fixed = [option(name) for name in ("k", *FIXED, *FIXED_TOO) if note.mentions(name)]
    if not fixed or note.mentions("init"):
        return note
    return Note(f"{note.text} To change {' or '.join(fixed)}, fit without {option('init')}.")


def feasible(notes: Iterable[Note], data: Prepared) -> Iterator[Note]:
    """With advice that works for this kind of fit."""
    return map(for_refit, notes) if data.options.like else iter(notes)


def row_notes(data: Prepared, points: Points, skipped: int, trimmed: int = 0) -> Iterator[Note]:
    """`points` are some that stand for all."""
    counts, space, names = data.counts, data.space, data.source.head.columns
    yield from data.notes
    if data.is_sample and len(data.points) + skipped < data.source.rows:
        yield Note(f"The topics were fitted on a sample of {len(data.points):,} documents.")
    if skipped:
        yield Note(skipped_note(skipped, space) + _remedy(data))
    if counts.filled_cells:
        yield Note(f"Filled {count(counts.filled_cells, 'blank cell')} with the column's average.")
    if counts.outlier_rows:
        yield Note(
            f"Labelled {count(counts.outlier_rows, 'outlier')}, far from all other rows, after the "
            f"fit. {option('outliers', 'none')} fits every row."
        )
    for column, value in space.outlier_cells[:_MOST_OUTLIERS]:
        mark = option("na", int(value) if value.is_integer() and abs(value) < 1e15 else value)
        yield Note(
            f"{printable(names[column], NAME_LENGTH)} has {value:.9g}, far from its other values. "
            f"If that is a mistake or stands for a blank, add {mark}."
        )
    if trimmed:
        how = "as off topic" if space.off_topic else "that lay farthest from the centers"
        yield Note(f"Trimmed {count(trimmed, 'row')} {how} (label -1).")
    for name in data.source.head.prose[:1]:
        yield Note(
            f"{printable(name, NAME_LENGTH)} holds prose, which was not clustered. To find its "
            f"topics, use {option('text', printable(name))}."
        )
    if data.options.scale == "none" and (dominant := _dominant(points, space)):
        yield Note(
            f"{printable(names[dominant[0]], NAME_LENGTH)} dominates the distances "
            f"({dominant[1]:.0%}). To weigh the columns equally, use {option('scale', 'standard')}."
        )


def level_notes(data: Prepared, centers: Floats, sizes: Indices) -> Iterator[Note]:
    """Where columns of one unit are all low in one cluster and all high in another."""
    numbers = data.space.numbers
    if not numbers or data.options.metric or data.source.head.is_sparse or len(centers) < 2:
        return
    scales = np.ones(numbers.width) if numbers.scale is None else numbers.scale
    alike = np.flatnonzero(scales == np.sort(scales)[len(scales) // 2])
    if len(alike) < max(_FEWEST_ALIKE, centers.shape[1] / 2):
        return
    offsets = centers[:, alike] - np.average(centers[:, alike], axis=0, weights=sizes)
    offsets /= np.abs(offsets).max() or 1
    levels = offsets.sum(axis=1)
    rises = (sizes * levels) @ offsets / (sizes @ levels**2 or 1)  # of each column with the level
    explained = sizes @ levels**2 * (rises @ rises) / (sizes @ (offsets**2).sum(axis=1) or 1)
    if min(explained, np.mean(rises >= 0)) > _DOMINANT:
        yield Note(
            "The clusters differ mainly in their overall level. To group the rows by their shape, "
            f"use {option('metric', 'correlation')}, or {option('metric', 'cosine')}."
        )


def skipped_note(skipped: int, space: Space) -> str:
    cause = "a blank"
    if space.text:
        cause = "no known word"
    elif space.metric == "haversine":
        cause = "no place"
    elif space.spherical:
        cause = "a blank or no direction"
    elif space.numbers and space.numbers.fill is not None:
        cause = "no value"
    return f"Skipped {count(skipped, 'row')} with {cause} (label -1)."


def _remedy(data: Prepared) -> str:
    """Only where filling would give some of the skipped rows a label."""
    source, space = data.source, data.space
    if not space.numbers or space.numbers.fill is not None or source.head.is_sparse:
        return ""
    blanks = np.isnan(space.cleaned(source.take(any_rows(source.rows, 20_000)).values))
    is_fillable = blanks[:, space.numbers.inputs].any(axis=1) & ~blanks.all(axis=1)
    return f" {option('missing', 'mean')} fills blanks." if is_fillable.any() else ""


def _dominant(points: Points, space: Space) -> tuple[int, float] | None:
    """The column that makes up nearly all of the squared distances, and its share."""
    numbers = space.numbers
    if not numbers or numbers.gain is not None or space.spherical or points.sparse:
        return None
    if not len(points):
        return None
    sample = points.take(any_rows(len(points), max(64, (1 << 17) // points.width)))
    shares, offsets = sample.weights / sample.weights.sum(), sample.rows - sample.at([0])
    variances = shares @ (offsets - shares @ offsets) ** 2
    widest = int(variances[: numbers.width].argmax())
    if np.count_nonzero(variances) < 2 or variances[widest] < _DOMINANT * variances.sum():
        return None
    return int(numbers.inputs[widest]), float(variances[widest] / variances.sum())


def preparation_of(data: Prepared) -> dict[str, str]:
    """What was done to each column."""
    head, done = data.source.head, {}
    described = data.space.describe() * (len(head.columns) if head.is_text else 1)
    for name, steps in zip(head.columns, described, strict=True):
        words = [head.kind(name).description, *(step.words for step in steps)]
        done[name] = ", ".join(filter(None, words))
    return done


def preparation_lines(data: Prepared, most: int | None) -> Iterator[Note]:
    """What was done to the columns, in a few sentences."""
    space = data.space
    if space.text or space.metric == "haversine":
        place = "Latitude and longitude are places on a sphere, and distances are in km."
        yield Note(f"Compared the texts by {space.text.describe()[0]}." if space.text else place)
    elif not (data.source.head.is_sparse and space.is_identity):
        yield from feasible(map(Note, _column_lines(data, most)), data)
        if sum(isinstance(own, Place) for own in space.encoders) == 1 and not data.options.like:
            yield Note(
                "The place counts beside the other columns. To cluster by place alone, add "
                f"{option('metric', 'haversine')}."
            )


def _column_lines(data: Prepared, most: int | None) -> Iterator[str]:
    head, options = data.source.head, data.options
    by_step, by_action = defaultdict[Step, list[str]](list), defaultdict[Action, list[str]](list)
    for name, steps in zip(head.columns, data.space.describe(), strict=True):
        for step in steps:
            by_step[step].append(name)
            by_action[step.action].append(name)

    def named(names: list[str]) -> str:
        shown = [printable(name, NAME_LENGTH) for name in names[:most]]
        return listing(shown + names[len(shown) :], most)

    if Action.SCALE in by_action:
        skewed = by_action.get(Action.LOGARITHM)
        logarithms = f", with logarithms of the skewed {named(skewed)}" if skewed else ""
        yield f"Put the numbers on one scale{logarithms}. Results are in your units."
    elif options.scale == "auto" and Action.UNCHANGED in by_action and len(head.columns) > 1:
        yield "The numbers seem to share a unit, so they are not scaled."
    if Action.CATEGORY in by_action:
        yield f"Used as categories: {named(by_action[Action.CATEGORY])}."
    elif Reason.CATEGORIES in head.ignored.values() and options.categories is None:
        yield f"To use the categories that were left out, add {option('categories', 'all')}."
    weighed, words = (Action.WEIGHT, Action.LITTLE_WEIGHT), list(options.column_weights or ())
    given = {head.columns[c] for c in Finder.of(head).many(words, "column_weights")}
    for step, names in by_step.items():
        if step.action == Action.BLANK_CODE:
            yield f"{step.words}: {named(names)}. {option('raw', True)} takes it as a number."
        elif step.action in weighed and (own := [name for name in names if name in given]):
            yield f"{step.words.capitalize()}: {named(own)}."
    if little := [name for name in by_action[Action.LITTLE_WEIGHT] if name not in given]:
        yield f"These count little: {named(little)}. {option('column_weights')} overrules that."
