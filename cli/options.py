"""Groups of options that several commands share.

An option that the user leaves out stays None, so that the Python functions' defaults apply.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import click
from click import option

from .parameters import ByteSize, CountOr, column_list

Decorator = Callable[[Any], Any]

# The name tables themselves sit beside numeric code, which --help must not load.
METHODS = click.Choice(["kmeans++", "orss", "greedy", "random"])
REFINEMENTS = click.Choice(["none", "kmeans2", "swap"])
SIMILARITIES = click.Choice(["inverse-square", "gaussian", "cosine"])
SCALES = click.Choice(["none", "standard", "robust"])
METRICS = click.Choice(["euclidean", "cosine", "correlation"])

COUNT = click.IntRange(min=1)
COUNT_OR_AUTO = CountOr("auto")
PATH = click.Path(allow_dash=True, readable=False)  # a bad path is bad data, not bad usage


def together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, add: add(inner), reversed(decorators), command)


def _columns(flag: str, help: str) -> Decorator:
    return option(flag, metavar="A,B", multiple=True, callback=column_list, help=help)


def path(flag: str, help: str) -> Decorator:
    return option(flag, type=PATH, metavar="PATH", help=help)


reading = together(
    click.argument("file", type=PATH, required=False),
    _columns("--columns", "Use only these columns: names, or positions from 1."),
    _columns("--exclude", "Leave these columns out."),
    option("--header/--no-header", default=None, help="Whether the first row holds names."),
    option("--delimiter", metavar="CHAR", help="What separates the cells.  [default: detected]"),
    option("--decimal", metavar="CHAR", help="The decimal mark, . or ,  [default: detected]"),
    option("--encoding", metavar="NAME", help="The text's encoding.  [default: detected]"),
    option("--sheet", metavar="NAME", help="A workbook's sheet.  [default: the fullest]"),
)

threads = option("--threads", type=COUNT, metavar="N", help="Threads to use.  [default: all]")

preparing = together(
    option("--weights", type=PATH, metavar="COLUMN|FILE", help="How much each row counts."),
    option(
        "--missing",
        type=click.Choice(["skip", "mean", "error"]),
        help="A row with a blank gets label -1, takes the column's mean, or stops the run.  "
        "[default: skip]",
    ),
    option("--scale", type=SCALES, help="Put the columns on one scale.  [default: none]"),
    option("--metric", type=METRICS, help="How rows are compared.  [default: euclidean]"),
    option(
        "--random-state",
        type=click.IntRange(min=0),
        metavar="N",
        help="The same number gives the same result.  [default: 0]",
    ),
    threads,
)

solving = together(
    option("--method", type=METHODS, help="How seeds are picked.  [default: kmeans++]"),
    option("--trials", type=CountOr("all"), metavar="N|all", help="Rows to try for each seed."),
    option("--max-iter", type=COUNT, metavar="N", help="Stop after N Lloyd steps."),
    option("--restarts", type=COUNT, metavar="N", help="Keep the best of N runs."),
)


def refine(default: str) -> Decorator:
    return option(
        "--refine",
        type=REFINEMENTS,
        default=default,
        show_default=True,
        help="After seeding: nothing, Lloyd steps, or those and a search that moves centers.",
    )


def centroid(default_refinement: str) -> Decorator:
    """The method options of `seed` and `kmeans`."""
    return together(
        option("-k", type=COUNT_OR_AUTO, metavar="K|auto", help="The number of clusters."),
        solving,
        refine(default_refinement),
        option("--similarity", type=SIMILARITIES, help="What --method orss draws by."),
        option("--sigma", type=float, metavar="S", help="The width of --similarity gaussian."),
        path("--init", "Start from the centers in this file, not from seeds."),
        option("--sample", type=COUNT, metavar="N", help="Fit on N rows, then label them all."),
    )


labelling = together(
    path("--labels", "Write the labels here, not to standard output."),
    path("--out", "Write your table with a cluster column added."),
)

plot = path("--plot", "Draw a figure: .png, .svg or .pdf, or - for the terminal.")

describing = together(
    path("--centers", "Write the centers, as .npy or CSV."),
    path("--model", "Save a model for `kseed assign`."),
    plot,
    option("--truth", metavar="COLUMN", help="Score the clusters against these known classes."),
    option("-v", "--verbose", is_flag=True, help="List every cluster and column in the summary."),
)

reporting = together(
    option("--json", is_flag=True, help="Print a JSON report on standard output instead."),
    option("-q", "--quiet", is_flag=True, help="Show no summary and no progress."),
)

placing = together(
    option(
        "--memory",
        type=ByteSize(),
        metavar="SIZE",
        help="Stream rows that would not fit in this much, such as 2GB.  [default: what is free]",
    ),
    option("--workers", type=COUNT, metavar="N", help="Start a Dask cluster of N processes."),
    option("--scheduler", metavar="ADDRESS", help="Join the Dask cluster at this address."),
)

fitting = together(reading, preparing, placing, labelling, describing, reporting)
