"""The summary's tables: each cluster's size, name and rule, and then its means."""

from collections.abc import Iterator

import numpy as np
from rich.padding import Padding

from ..report.findings import Findings
from ..report.notes import NAME_LENGTH
from ..report.profiles.names import topic_name
from ..report.profiles.overview import Overview
from ..report.profiles.profile import Profile
from ..report.text import column_label, printable
from ..report.wording import amount, count, listing, percent, rounded
from .terminal import Column, Parts, aligned, console, hanging, line, wide_tables
from .terminal import table as grid

_MOST_COLUMNS = 24, 12, 6, 0  # the first of these whose tables have at most
_MOST_LINES = 30  # which is about a screen
_MOST_VERBOSE = 1000  # columns; --centers has more
_CELL_LENGTH = 18  # characters; a longer value would crowd other columns off the line
_NODES = 4  # of a cluster, which fit one line
_NAMED = 6  # clusters of a group, which fill about three lines
_TEXT_LINES = 2  # typical texts of a cluster; more would push other clusters off the screen
_HEIGHTS = "▁▂▃▄▅▆▇█", "_.-=+*#@"  # the second for a terminal without Unicode


def overview(findings: Findings, most: int | None) -> Parts:
    """Of the `most` largest clusters. With no `most`, it has all columns too."""
    profiles, table = findings.profiles(most), findings.overview(most)
    parts = [*_clusters(profiles, table), *_curves(table)]
    is_sparse, series = findings.fit.head.is_sparse, table.subject.series
    for limit in (
        [0] if most and series else _MOST_COLUMNS if most or is_sparse else [_MOST_VERBOSE]
    ):
        shown = table.shown(limit)
        if len(means := _means(table, shown if series else sorted(shown))) <= _MOST_LINES:
            break
    parts += means
    if 0 < (clustered := len(shown) - len(table.described)) < len(table.ranked):
        more = (
            "-v shows" if len(table.ranked) <= _MOST_VERBOSE and not is_sparse else "--centers has"
        )
        of_all = f"{clustered} of {len(table.ranked):,} columns"
        parts.append(line(f"These are the {of_all} that matter most; {more} all."))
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


def _clusters(profiles: list[Profile], table: Overview) -> Parts:
    """A line of figures and the name for each, with more words below the name."""
    first, is_places = profiles[0], table.subject.is_places
    figures: list[Column] = [
        ("rows", *(f"{profile.size:,}" for profile in profiles)),
        ("share", *(percent(profile.share) for profile in profiles)),
    ]
    if first.group is not None:
        figures.append(("group", *(str(profile.group) for profile in profiles)))
    if first.weight is not None:
        figures.append(
            ("load" if is_places else "weight", *(amount(p.weight or 0) for p in profiles))
        )
    if is_places:
        figures.append(("reach km", *(rounded(profile.reach_km or 0) for profile in profiles)))
        figures.append(("center", *map(table.center_words, table.clusters)))
    if first.stability is not None:
        figures.append(("stability", *(f"{profile.stability:.2f}" for profile in profiles)))
    header, *starts = aligned([("#", *map(str, table.clusters)), *figures])
    parts: Parts = [line(""), line(f"{header}  name", "bold")]
    indent, target = len(str(table.clusters[-1])) + 2, console()
    for start, profile in zip(starts, profiles, strict=True):
        parts += hanging(target, f"{start}  ", _name(profile), "cyan")
        for text, style in _words(profile, table, target.width - indent):
            parts += hanging(target, " " * indent, text, style)
    return parts


def _name(profile: Profile) -> str:
    is_topic = profile.keywords and profile.name == topic_name(profile.keywords)
    return ", ".join(profile.keywords[:6]) if profile.keywords and is_topic else profile.name


def _words(profile: Profile, table: Overview, width: int) -> Iterator[tuple[str, str]]:
    for text in (profile.typical_texts or ())[:_TEXT_LINES]:
        short = " ".join(text[: 4 * width].split())
        yield f'"{short if len(short) < width - 2 else short[: width - 5] + "..."}"', ""
    if profile.keywords and profile.name != topic_name(profile.keywords):
        yield f"words: {', '.join(profile.keywords[:8])}", "dim"
    if shares := table.share_words(profile.cluster):
        yield shares, ""
    if table.subject.is_places:
        return
    facts = [profile.rule.verdict(profile.name)] if profile.rule else []
    if not (profile.typical_texts or profile.name.startswith("like ")):
        typical = profile.typical_id or f"row {profile.typical_row + 1}"
        facts.append(f"typical: {printable(typical, NAME_LENGTH)}")
    if facts:
        yield "; ".join(facts), "dim"


def _curves(table: Overview) -> Parts:
    """Each cluster's means along a series, as a line of bars."""
    if not (series := list(table.subject.series)):
        return []
    curves = np.array([table.columns.of(cluster).means[series] for cluster in table.clusters])
    low, high = np.nanmin(curves), np.nanmax(curves)
    room = console().width - len(str(table.clusters[-1])) - 2
    width = min(room, len(series) * max(1, min(4, room // len(series))))
    picked = curves[:, np.arange(width) * len(series) // width]
    levels = np.nan_to_num((picked - low) / (high - low or 1) * 7.999, nan=8).astype(int)
    heights = _HEIGHTS[not console().encoding.startswith("utf")] + " "
    bars = ("".join(heights[level] for level in own) for own in levels)
    first, last = (printable(table.columns.names[series[at]], NAME_LENGTH) for at in (0, -1))
    span = " to ".join(table.columns.spelled(series[0], [low, high]))
    rows = aligned([tuple(map(str, table.clusters)), tuple(bars)])
    return [
        line(""),
        line(f"Means from {first} to {last}, on a scale of {span}", "bold"),
        *map(line, rows),
    ]


def _means(table: Overview, positions: list[int]) -> Parts:
    """With the clusters down or across, whichever needs fewer tables."""
    clusters = ("#", *map(str, table.clusters), "all")
    columns = [
        (
            column_label(own.name, table.columns.names, NAME_LENGTH),
            *(printable(c, _CELL_LENGTH) for c in own.cells),
        )
        for own in table.table(positions)
    ]
    if not columns:
        return []
    down = wide_tables([clusters], columns)
    if len(down) == len(clusters) + 1:
        return down
    names, *cells = zip(clusters, *columns, strict=True)
    across = wide_tables([names], cells, labels=True)
    return across if len(across) // (len(names) + 1) <= len(down) // (len(clusters) + 1) else down
