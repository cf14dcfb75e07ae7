"""The summary's table: each cluster's size and means, with its name and typical row below."""

from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import RenderableType
from rich.padding import Padding

from ..report.findings import Findings
from ..report.notes import NAME_LENGTH
from ..report.profiles.overview import Overview
from ..report.profiles.profile import Profile
from ..report.text import printable
from ..report.wording import amount, count, listing, percent
from .terminal import Column, Parts, console, fitting, line, wide_tables
from .terminal import table as grid

_MOST_COLUMNS = 40  # more never fit on a line
_CELL_LENGTH = 22  # characters; a longer value would crowd other columns off the line
_NODES = 4  # of a cluster, which fit one line
_NAMED = 6  # clusters of a group, which fill about three lines
_TEXT_LINES = 2  # typical texts of a cluster; more would push other clusters off the screen


def overview(findings: Findings, most: int | None) -> Parts:
    """With no `most`, the columns that do not fit follow in further tables."""
    profiles, columns = findings.profiles(most), findings.columns(most)
    table = Overview(columns, [profile.cluster for profile in profiles])
    fixed: list[Column] = [
        ("#", *map(str, table.clusters), "all"),
        ("rows", *(f"{profile.size:,}" for profile in profiles), f"{findings.fit.sizes.sum():,}"),
        ("share", *(percent(profile.share) for profile in profiles), ""),
    ]
    if profiles[0].group is not None:
        fixed.append(("group", *(str(profile.group) for profile in profiles), ""))
    if profiles[0].weight is not None:
        fixed.append(("weight", *(amount(profile.weight or 0) for profile in profiles), ""))
    if profiles[0].stability is not None:
        fixed.append(("stability", *(f"{profile.stability:.2f}" for profile in profiles), ""))
    ranked = table.ranked
    limit = _MOST_COLUMNS if most or findings.fit.prepared.source.head.is_sparse else None
    found = {
        own.position: (
            printable(own.name, NAME_LENGTH),
            *(printable(c, _CELL_LENGTH) for c in own.cells),
        )
        for own in table.table([*table.described, *ranked[:limit]])
    }
    # The described columns were asked for, but two clustered ones come before them.
    order = list(dict.fromkeys([*ranked[:2], *table.described, *ranked[:limit]]))
    kept = sorted(order[: fitting(fixed, map(found.__getitem__, order))])
    parts = list(_rows([*fixed, *map(found.__getitem__, kept)], profiles))
    rest = sorted(set(table.described if most else order) - set(kept))
    parts += wide_tables(fixed[:1], map(found.__getitem__, rest))
    if (shown := len(set(ranked) & {*kept, *rest})) < len(ranked):
        more = (
            "-v shows all"
            if most and limit is not None and len(ranked) <= 1000
            else "--centers has all"
        )
        parts.append(
            line(f"These are the {shown} of {len(ranked):,} columns that differ most; {more}.")
        )
    return parts


def node_overview(findings: Findings, most: int | None) -> Parts:
    """A graph's clusters, each by its best-connected nodes."""
    rows = [
        (
            str(profile.cluster),
            f"{profile.size:,}",
            percent(profile.share),
            ", ".join(printable(n, NAME_LENGTH) for n in (profile.best_connected or [])[:_NODES]),
        )
        for profile in findings.profiles(most)
    ]
    return [line(""), grid(["#", "nodes", "share", "best connected"], rows, prose=3)]


def group_overview(findings: Findings, most: int | None) -> Parts:
    """The `most` largest groups, each with the names of its largest clusters."""
    groups = findings.groups
    names = {} if findings.is_graph else {p.cluster: p.name for p in findings.profiles()}
    parts: Parts = [line(""), line(f"{count(len(groups), 'group')} of clusters.", "bold")]
    for group in groups[:most]:
        name = "" if findings.is_graph else f": {group.name}"
        size = (
            f"{count(group.size, 'node' if findings.is_graph else 'row')}, {percent(group.share)}"
        )
        parts.append(line(f"Group {group.group} ({size}){name}", "cyan"))
        clusters = [
            str(c) if findings.is_graph else f"{c} ({names.get(c, 'empty')})"
            for c in group.clusters
        ]
        parts.append(Padding(line(listing(clusters, most and _NAMED)), (0, 0, 0, 2), expand=False))
    return parts


def _rows(columns: list[Column], profiles: list[Profile]) -> Iterator[RenderableType]:
    widths = [max(map(cell_len, column)) for column in columns]
    header, *rows, overall = (
        "  ".join(
            " " * (width - cell_len(cell)) + cell for cell, width in zip(row, widths, strict=True)
        )
        for row in zip(*columns, strict=True)
    )
    indent = widths[0] + 2
    yield line("")
    yield line(header, "bold")
    for row, profile in zip(rows, profiles, strict=True):
        yield line(row)
        for text, style in _words(profile, console().width - indent):
            yield Padding(line(text, style), (0, 0, 0, indent), expand=False)
    yield line(overall, "bold")


def _words(profile: Profile, width: int) -> Iterator[tuple[str, str]]:
    typical = f"row {profile.typical_row + 1}"
    typical = printable(profile.typical_id, NAME_LENGTH) if profile.typical_id else typical
    is_topic = profile.keywords and not profile.traits
    name = ", ".join(profile.keywords[:8]) if profile.keywords and is_topic else profile.name
    if profile.typical_texts:
        yield name, "cyan"
        if profile.keywords and not is_topic:
            yield f"words: {', '.join(profile.keywords[:8])}", ""
        for text in profile.typical_texts[:_TEXT_LINES]:
            short = " ".join(text[: 4 * width].split())
            yield f'"{short if len(short) < width - 2 else short[: width - 5] + "..."}"', "dim"
    else:
        yield f"{name} (typical: {typical})", "cyan"
