"""Groups of options that several commands share.

An option that the user leaves out stays None, so that the Python functions' defaults apply.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import click

from ..features.preparation import CHOICES
from .help import HEADINGS, under
from .parameters import (
    ByteSize,
    Clusters,
    CountOr,
    Number,
    WholeNumber,
    category_list,
    column_list,
    weight_list,
)

Decorator = Callable[[Any], Any]

# The name tables themselves sit beside numeric code, which --help must not load.
METHODS = click.Choice(["kmeans++", "orss", "greedy", "random"])
REFINEMENTS = click.Choice(["none", "kmeans2", "swap"])
SIMILARITIES = click.Choice(["inverse-square", "gaussian", "cosine"])

COUNT = WholeNumber(min=1)
COUNT_OR_AUTO = CountOr("auto")
SIZE = Number(min=0)
PATH = click.Path(allow_dash=True, readable=False)  # a bad path is bad data, not bad usage

main, column, preparation, text, method, size, output, file, scale = map(under, HEADINGS)


def together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, add: add(inner), reversed(decorators), command)


def _names(
    option: Callable[..., Decorator], flag: str, help: str, metavar: str = "A,B"
) -> Decorator:
    return option(flag, metavar=metavar, multiple=True, callback=column_list, help=help)


def path(flag: str, help: str, option: Callable[..., Decorator] = output) -> Decorator:
    return option(flag, type=PATH, metavar="PATH", help=help)


reading = together(
    click.argument("file", type=PATH, required=False),
    _names(column, "--columns", "Use only these: names, positions or 'patterns*'."),
    _names(column, "--exclude", "Leave these columns out."),
    column("--transpose", is_flag=True, help="Cluster the columns, not the rows."),
    _names(preparation, "--na", "Further values that stand for a blank.", "MARKS"),
    file("--header/--no-header", default=None, help="Whether the first row holds names."),
    file("--delimiter", metavar="CHAR", help="What separates the cells.  [default: detected]"),
    file("--decimal", metavar="CHAR", help="The decimal mark, . or ,  [default: detected]"),
    file("--encoding", metavar="NAME", help="The text's encoding.  [default: detected]"),
    file("--sheet", metavar="NAME", help="A workbook's sheet.  [default: the fullest]"),
)

threads = scale("--threads", type=COUNT, metavar="N", help="Threads to use.  [default: all]")
embed_model = text(
    "--embed-model",
    metavar="NAME|FOLDER",
    help="The sentence model: on the Hugging Face hub, or here.",
)


def preparing(*more_metrics: str) -> Decorator:
    return together(
        column("--per", metavar="COLUMN", help="Roll a log up to one row for each customer."),
        column(
            "--categories",
            metavar="auto|all|none|A,B",
            multiple=True,
            callback=category_list,
            help="The columns to use as categories.",
        ),
        column(
            "--column-weights",
            metavar="A=2,B=0.5",
            multiple=True,
            callback=weight_list,
            help="Give some columns more or less weight.",
        ),
        column("--weights", type=PATH, metavar="COLUMN|FILE", help="How much each row counts."),
        preparation(
            "--raw",
            is_flag=True,
            help="Take a table or texts as they are. Otherwise --categories, --scale, --missing "
            "and --outliers default to auto, and texts lose their boilerplate.",
        ),
        preparation(
            "--scale", type=click.Choice(CHOICES["scale"]), help="Put the columns on one scale."
        ),
        preparation(
            "--missing",
            type=click.Choice(CHOICES["missing"]),
            help="A row with a blank gets label -1, takes the column's mean, or stops the run.",
        ),
        preparation(
            "--metric",
            type=click.Choice([*CHOICES["metric"], *more_metrics]),
            help="How rows are compared.",
        ),
        _names(text, "--text", "Cluster by the words in one or more columns."),
        _names(text, "--stop-words", "Further words to ignore.", "A,B|FILE"),
        text("--embed", is_flag=True, help="Go by the text's meaning, with a sentence model."),
        embed_model,
        text("--embed-cache", metavar="PATH", help="Keep the vectors in this file for later runs."),
        method(
            "--random-state",
            type=WholeNumber(min=0),
            metavar="N",
            help="The same number gives the same result.  [default: 0]",
        ),
        threads,
    )


outliers = preparation(
    "--outliers",
    metavar="auto|none|P%",
    help="Fit without far rows, or give the farthest P% label -1.",
)

solving = together(
    method("--method", type=METHODS, help="How seeds are picked.  [default: kmeans++]"),
    method("--trials", type=CountOr("all"), metavar="N|all", help="Rows to try for each seed."),
    method("--max-iter", type=COUNT, metavar="N", help="Stop after N Lloyd steps."),
    method("--restarts", type=COUNT, metavar="N", help="Keep the best of N runs."),
)


def refine(default: str) -> Decorator:
    return method(
        "--refine",
        type=REFINEMENTS,
        default=default,
        show_default=True,
        help="After seeding: nothing, Lloyd steps, or those and a search that moves centers.",
    )


def centroid(default_refinement: str) -> Decorator:
    """The method options of `seed` and `kmeans`."""
    return together(
        main(
            "-k", type=Clusters("auto"), metavar="K|auto", help="Clusters, or a range such as 4..7."
        ),
        solving,
        refine(default_refinement),
        method("--similarity", type=SIMILARITIES, help="What --method orss draws by."),
        method("--sigma", type=float, metavar="S", help="The width of --similarity gaussian."),
        method(
            "--init",
            type=PATH,
            metavar="MODEL|CENTERS",
            help="Refit a model, keeping its numbers and names; or start from these centers.",
        ),
        method("--sample", type=COUNT, metavar="N", help="Fit on N rows, then label them all."),
        size(
            "--min-size",
            type=SIZE,
            metavar="N",
            help="The fewest rows, or least weight, in a cluster.",
        ),
        size("--max-size", type=SIZE, metavar="N", help="The most. Without -k, it sets k."),
        size("--balance", metavar="P%", help="How far sizes may be from the mean; 0% for equal."),
        preparing(),
        outliers,
    )


labelling = together(
    path("--out", "Write your table with a cluster column added.", main),
    path("--labels", "Write the labels here, not to standard output."),
    output("--distance", is_flag=True, help="Add each row's distance to its center to --out."),
    output("--confidence", is_flag=True, help="Add a column from 0, on a border, to 1 to --out."),
)

plot = path("--plot", "Draw to .png, .svg or .pdf, or - for the terminal.")

describing = together(
    path("--report", "Write an HTML page that explains the clusters.", main),
    path("--model", "Save a model for `kseed assign`.", main),
    _names(column, "--describe", "Show these columns, but do not cluster them."),
    column("--truth", metavar="COLUMN", help="Score the clusters against these known classes."),
    path("--centers", "Write the centers, as .npy or CSV."),
    path("--picks", "Write whole rows: the seeds, or each cluster's typical row."),
    plot,
    output("-v", "--verbose", is_flag=True, help="List every cluster and column in the summary."),
)

reporting = together(
    output("--json", is_flag=True, help="Print a JSON report on standard output instead."),
    output("-q", "--quiet", is_flag=True, help="Show no summary and no progress."),
)

placing = together(
    scale(
        "--memory",
        type=ByteSize(),
        metavar="SIZE",
        help="Stream rows that would not fit in this much, such as 2GB.  [default: what is free]",
    ),
    scale("--workers", type=COUNT, metavar="N", help="Start a Dask cluster of N processes."),
    scale("--scheduler", metavar="ADDRESS", help="Join the Dask cluster at this address."),
)

fitting = together(
    reading,
    placing,
    labelling,
    main(
        "--groups",
        type=COUNT_OR_AUTO,
        metavar="N|auto",
        help="Gather the clusters into broader groups.",
    ),
    describing,
    output("--stability", is_flag=True, help="Tell which clusters hold on resampled rows."),
    reporting,
)
