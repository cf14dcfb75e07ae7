"""The profiles as a DataFrame."""

from typing import Any

import pandas as pd

from ..findings import Findings
from .overview import Overview

_MOST_COLUMNS = 1000  # of a wider table, those that differ most among the clusters


def profile_frame(findings: Findings) -> Any:
    """By cluster. A column holds the mean, or a category's commonest value."""
    profiles = findings.profiles()
    clusters, rows = [profile.cluster for profile in profiles], []
    for profile in profiles:
        row = {
            "name": profile.name,
            "group": profile.group,
            "rows": profile.size,
            "share": profile.share,
            "weight": profile.weight,
            "stability": profile.stability,
            "reach_km": profile.reach_km,
            "rule": profile.rule and profile.rule.where,
            "precision": profile.rule and profile.rule.precision,
            "recall": profile.rule and profile.rule.recall,
            "keywords": profile.keywords and ", ".join(profile.keywords),
            "typical_row": profile.typical_row,
            "typical_id": profile.typical_id,
            "typical_text": profile.typical_texts and profile.typical_texts[0],
        }
        rows.append({name: value for name, value in row.items() if value is not None})
    if profiles and not findings.is_graph:
        _add_columns(rows, findings.overview())
    return pd.DataFrame(rows, pd.Index(clusters, name="cluster"))


def _add_columns(rows: list[dict[str, Any]], overview: Overview) -> None:
    columns = overview.columns
    chosen = sorted([*overview.ranked, *sorted(overview.subject.coordinates)][:_MOST_COLUMNS])
    for row, cluster in zip(rows, overview.clusters, strict=True):
        own = columns.of(cluster)
        for column in chosen + overview.described:
            name, value = columns.names[column], float(own.means[column])
            cell = columns.kind(column).for_pandas(value)
            cell = next(iter(own.shares[column]), None) if column in own.shares else cell
            row[f"{name} (column)" if name in row else name] = cell
        for column, total in zip(columns.totalled, columns.measured.totals[cluster], strict=True):
            row.setdefault(f"total {columns.names[column]}", total)
        for name, shares in overview.total_shares.items():
            row.setdefault(f"share of {name}", shares[cluster])
