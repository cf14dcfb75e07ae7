"""The profiles as a DataFrame."""

from typing import Any

import pandas as pd

from ..findings import Findings
from .overview import Overview

_MOST_COLUMNS = 1000  # of a wider table, those that differ most among the clusters


def profile_frame(findings: Findings) -> Any:
    """By cluster. A column holds the mean, or a category's commonest value."""
    profiles, columns = findings.profiles(), findings.columns()
    overview = Overview(columns, [profile.cluster for profile in profiles])
    chosen = sorted(overview.ranked[:_MOST_COLUMNS]) + overview.described
    rows = []
    for profile in profiles:
        own = columns.of(profile.cluster)
        row = {
            "name": profile.name,
            "group": profile.group,
            "rows": profile.size,
            "share": profile.share,
            "weight": profile.weight,
            "stability": profile.stability,
            "keywords": profile.keywords and ", ".join(profile.keywords),
            "typical_row": profile.typical_row,
            "typical_id": profile.typical_id,
            "typical_text": profile.typical_texts and profile.typical_texts[0],
        }
        row = {name: value for name, value in row.items() if value is not None}
        for column in chosen:
            name, value = columns.names[column], float(own.means[column])
            cell = columns.kind(column).for_pandas(value)
            cell = next(iter(own.shares[column]), None) if column in own.shares else cell
            row[f"{name} (column)" if name in row else name] = cell
        rows.append(row)
    return pd.DataFrame(rows, pd.Index(overview.clusters, name="cluster"))
