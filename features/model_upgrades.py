"""Each earlier format of the model file as the next one."""

from typing import Any

import numpy as np

Header = dict[str, Any]
Arrays = dict[str, Any]


def upgraded(version: int, header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """In the current format."""
    for step in (_from_format_1, _from_format_2)[version - 1 :]:
        header, arrays = step(header, arrays)
    return header, arrays


def _from_format_1(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """All its columns are numbers."""
    steps = ("fill", "offset", "scale")
    renamed = {f"0.{name}" if name in steps else name: array for name, array in arrays.items()}
    renamed["0.inputs"] = np.arange(len(header["columns"]))
    absent: Header = {"input_width": 0, "dates": [], "na": [], "first_index": None, "radius": None}
    added = {"needs_value": False, "encoders": [{"kind": "numbers"}], "baseline": None}
    return absent | header | added, renamed


def _from_format_2(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """Its encoders tell the kinds of its columns, and its arrays the labelling rule."""
    kinds = {name: {"kind": "date"} for name in header["dates"]}
    encoders = [dict(entry) for entry in header["encoders"]]
    for number, entry in enumerate(encoders):
        if "softened" in entry:
            entry["soft_clips"] = entry.pop("softened")
        if entry["kind"] == "place":
            entry["zero_is_blank"] = False
        elif entry["kind"] == "category":
            kinds[header["columns"][arrays[f"{number}.inputs"][0]]] = {"kind": "category"}
        elif entry["kind"] in ("words", "meaning"):
            kinds[header["columns"][0]] = {"kind": "text"}
    rule: Header = {"kind": "nearest"}
    if "anchor_labels" in arrays or "anchors" in arrays or "anchors.data" in arrays:
        rule = {"kind": "anchors"}
    elif "prices" in arrays:
        rule = {"kind": "priced"}
    elif header["radius"] is not None:
        rule = {"kind": "radius", "radius": header["radius"]}
    renamed = {_in_format_3(name): array for name, array in arrays.items()}
    return header | {"kinds": kinds, "encoders": encoders, "rule": rule}, renamed


def _in_format_3(name: str) -> str:
    if name.startswith(("anchor", "prices")):
        return f"rule.{name.replace('anchor_labels', 'labels')}"
    return name.replace(".knee", ".log_offset")
