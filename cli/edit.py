"""`edit`: name and merge the clusters of a saved model, and show them."""

from collections.abc import Sequence

import numpy as np

from ..api.saved import SavedModel
from ..features.model import Model
from ..features.model_file import read_model, write_model
from ..report.wording import count, listing, percent
from ..runtime.errors import UsageError
from ..tabular.sources.source import open_source
from ..tabular.writers.destination import Outputs
from . import terminal
from .outputs import write_outputs


def open_model(path: str) -> Model:
    with open_source(path) as saved:
        return read_model(saved.path, saved.name)


def run_edit(
    model_file: str, name: dict[int, str], merge: Sequence[Sequence[int]], model: str | None
) -> None:
    is_edit = bool(name or merge or model)
    if is_edit and model is None and model_file == "-":
        raise UsageError("A model from standard input needs --model PATH for the result.")
    saved = SavedModel(open_model(model_file)).edit(name, merge).model
    if not is_edit:
        with Outputs({"clusters": "-"}) as outputs:
            listed = terminal.for_stdout(_clusters(saved))
            write_outputs(outputs, {"clusters": lambda file: file.write(listed)})
        return
    with Outputs({"--model": model or model_file}) as outputs:
        write_outputs(outputs, {"--model": lambda file: write_model(file, saved)})
    terminal.show(_clusters(saved))


def _clusters(model: Model) -> terminal.Parts:
    k, baseline = len(model.centers), model.baseline
    members: dict[int, list[int]] = {}
    for center, cluster in enumerate(model.map.cluster_of(np.arange(k))):
        members.setdefault(int(cluster), []).append(center)
    sizes = baseline.sizes if baseline else None
    descriptions = baseline and baseline.descriptions
    rows = []
    for cluster, own in members.items():
        words = [model.map.name_of(cluster)]
        if descriptions:
            words.append("; or ".join(filter(None, (descriptions[center] for center in own))))
        if own[1:]:
            words.append(f"merges {listing(list(map(str, own)), 12)}")
        figures = ["-", "-"]
        if sizes is not None:
            figures = [f"{sizes[own].sum():,}", percent(sizes[own].sum() / max(1, sizes.sum()))]
        text = "\n".join(terminal.line(part).plain for part in words if part)
        rows.append((str(cluster), *figures, text))
    return [
        terminal.line(f"{count(len(members), 'cluster')}.", "bold"),
        terminal.table(["#", "fitted rows", "share", "name"], rows, prose=3),
    ]
