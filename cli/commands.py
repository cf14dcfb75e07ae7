"""The commands and their help. Each loads the code that does its work only when it runs."""

from typing import Any

import click

from .. import __version__
from ..sql.dialects import DIALECTS
from . import options
from .help import Command
from .parameters import CountRange, merger_list, name_list
from .request import Request


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="kseed")
def kseed() -> None:
    """Cluster the rows of a table or a matrix: CSV, Excel, Parquet and more.

    Labels go to standard output, one per row, and a summary to standard error. `kseed COMMAND -h`
    shows a command's usual options, and --help all of them.

    \b
    Examples:
      kseed kmeans data.csv -k auto --out clustered.csv
    """


@kseed.command(cls=Command, usual="--picks --centers --columns --exclude --json")
@options.centroid("none")
@options.fitting
def seed(**given: Any) -> None:
    """Pick k rows as seeds and label each row by its nearest.

    \b
    Examples:
      kseed seed data.csv -k 3 --method orss --centers seeds.csv
      kseed seed data.csv -k 3 --method greedy --json
      kseed seed data.csv -k 3 --refine kmeans2
    """
    from .fit import run_kmeans

    run_kmeans(given)


@kseed.command(
    cls=Command, usual="--columns --exclude --describe --text --per --weights --balance --plot"
)
@options.centroid("swap")
@options.fitting
def kmeans(**given: Any) -> None:
    """Find k compact clusters.

    With no FILE, or with -, this reads standard input. FILE may also be a folder or a quoted glob
    of parts.

    \b
    Examples:
      kseed kmeans data.csv -k auto --out clustered.csv --report clusters.html
      kseed kmeans tickets.csv --text message -k auto --out topics.csv
      kseed kmeans data.csv -k 3 > labels.txt
      kseed kmeans data.csv -k 3 --metric cosine --model saved.kseed
    """
    from .fit import run_kmeans

    run_kmeans(given)


@kseed.command(cls=Command, usual="--affinity --knn --columns --exclude --text --plot --json")
@options.main("-k", type=options.COUNT_OR_AUTO, metavar="K", help="Clusters.  [default: estimated]")
@options.method(
    "--knn", type=int, metavar="N", help="Neighbours per row; 0 for all.  [default: tuned]"
)
@options.method(
    "--sigma", type=float, metavar="S", help="A fixed Gaussian width.  [default: tuned]"
)
@options.method("--mutual", is_flag=True, help="Keep an edge only where both ends choose it.")
@options.file("--affinity", is_flag=True, help="FILE is a graph: a list of edges, or a matrix.")
@options.path("--embedding", "Write the eigenvectors, as .npy or CSV.")
@options.solving
@options.preparing("precomputed")
@options.fitting
def spectral(**given: Any) -> None:
    """Find clusters of any shape, or a graph's communities.

    With no input, this runs a demonstration on three parallel lines.

    \b
    Examples:
      kseed spectral data.csv --plot shapes.png
      kseed spectral edges.csv --affinity --out nodes.csv
      kseed spectral --knn 10 --sigma 2
      kseed spectral data.csv -k 3 --embedding vectors.npy
    """
    from .fit import run_spectral

    run_spectral(Request.of(given))


@kseed.command(cls=Command, usual="--columns --text --weights --plot")
@options.main(
    "--within",
    type=options.SIZE,
    metavar="D",
    help="Link rows at up to this distance: in the data's units, km for places, or 1 - similarity.",
)
@options.main(
    "--min-size",
    type=options.SIZE,
    metavar="N",
    help="The fewest rows, or least weight, within D of a core row; without D, in a cluster.  "
    "[default: 2; without D, tuned]",
)
@options.preparing()
@options.together(options.reading, options.labelling, options.describing, options.reporting)
def density(**given: Any) -> None:
    """Find hot spots, near-duplicates, or clusters among noise.

    A row that is in no cluster gets label -1. With --within this is DBSCAN. Without it, clusters
    may differ in density, as in HDBSCAN.

    \b
    Examples:
      kseed density data.csv --plot clusters.png
      kseed density calls.csv --within 0.15 --min-size 15 --out spots.geojson
      kseed density tickets.csv --text message --within 0.1 --out duplicates.csv
    """
    from .fit import run_density

    run_density(Request.of(given))


@kseed.command(cls=Command, usual="--distance --confidence --labels --json")
@click.argument("model_file", metavar="MODEL", type=options.PATH)
@options.reading
@options.preparation(
    "--missing",
    type=click.Choice(["skip", "error"]),
    help="A row with a blank is treated as in the fit, or stops the run.  [default: skip]",
)
@options.threads
@options.labelling
@options.embed_model
@options.reporting
def assign(**given: Any) -> None:
    """Label new rows with a model that --model saved.

    Columns are matched by name. The file is read in pieces, so it may be of any length.

    \b
    Examples:
      kseed assign saved.kseed data.csv > labels.txt
      kseed assign saved.kseed data.csv --out labelled.csv --distance
    """
    from .assign import run_assign

    run_assign(Request.of(given))


@kseed.command(cls=Command)
@click.argument("model_file", metavar="MODEL", type=options.PATH)
@options.main("--name", metavar="N=TEXT", multiple=True, callback=name_list, help="Name cluster N.")
@options.main(
    "--merge",
    metavar="A,B",
    multiple=True,
    callback=merger_list,
    help="Make these clusters one, which takes the lowest number.",
)
@options.path("--model", "Save the result here, and leave MODEL as it is.", options.main)
def edit(**given: Any) -> None:
    """Name and merge the clusters of a saved model.

    With no option, this shows the clusters. --name and --merge may be repeated.

    \b
    Examples:
      kseed edit saved.kseed
      kseed edit saved.kseed --merge 1,2 --name '0=Young and thrifty'
    """
    from .edit import run_edit

    run_edit(**given)


@kseed.command(cls=Command)
@click.argument("model_file", metavar="MODEL", type=options.PATH)
@options.main(
    "--table", default="data", show_default=True, metavar="NAME", help="TABLE or SCHEMA.TABLE."
)
@options.main(
    "--dialect",
    type=click.Choice(list(DIALECTS), case_sensitive=False),
    default="postgres",
    show_default=True,
    help="The database that will run the query.",
)
def sql(model_file: str, table: str, dialect: str) -> None:
    """Print a query that labels a table's rows as assign does.

    The query of a model that was fitted with --per rolls the log up first.

    \b
    Examples:
      kseed sql saved.kseed --table customers > segments.sql
      kseed sql saved.kseed --table shop.customers --dialect duckdb
    """
    from .sql import run_sql

    run_sql(model_file, table, dialect)


@kseed.command(cls=Command, usual="--columns --exclude --text --per --plot --json")
@options.main(
    "-k",
    type=CountRange(),
    default="2..10",
    show_default=True,
    metavar="K|LOW..HIGH",
    help="The numbers of clusters to try.",
)
@options.method(
    "--method",
    "methods",
    type=options.METHODS,
    multiple=True,
    help="A seeder to try; repeat it for more.  [default: kmeans++, or all for one K]",
)
@options.refine("kmeans2")
@options.method("--runs", type=options.COUNT, metavar="N", help="Runs per seeder.  [default: 3]")
@options.reading
@options.preparing()
@options.outliers
@options.plot
@options.reporting
def compare(**given: Any) -> None:
    """Score a range of k and the seeders, and recommend a k.

    \b
    Examples:
      kseed compare data.csv -k 2..12 --plot curves.png
      kseed compare data.csv -k 3 --refine none --runs 20
      kseed compare data.csv --method orss --method random --json
    """
    from .compare import run_compare

    run_compare(Request.of(given))
