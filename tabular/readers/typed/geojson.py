"""GeoJSON's features (RFC 7946) as records: their properties, and where they lie."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ....kinds.place import AXES, are_places
from ....runtime.arrays import Floats
from ....runtime.errors import DataError


def is_feature(item: Any) -> bool:
    return isinstance(item, dict) and item.get("type") == "Feature" and "geometry" in item


def collection_of(document: Any) -> dict[str, Any] | None:
    """The document as a feature collection, if it is one, a feature, or a list of them."""
    if isinstance(document, dict) and document.get("type") == "FeatureCollection":
        return document
    features = document if isinstance(document, list) else [document]
    is_collection = features and is_feature(features[0])
    return {"type": "FeatureCollection", "features": features} if is_collection else None


def records_of(collection: dict[str, Any], name: str) -> list[dict[str, Any]]:
    """A line or an area lies at the middle of the box around it."""
    features = collection.get("features")
    if not isinstance(features, list):
        raise DataError(f"The GeoJSON in {name} has no list of features.")
    records, positions = [], []
    for number, feature in enumerate(features, 1):
        try:
            own = {"id": feature["id"]} if "id" in feature else {}
            records.append({**own, **(feature.get("properties") or {})})
            positions.append(_position(feature.get("geometry")))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise DataError(
                f"{name}, feature {number}: this is not GeoJSON. Correct it."
            ) from error
    degrees = np.array(positions, np.float64).reshape(-1, 2)[:, ::-1]
    if np.isnan(degrees).all():
        return records
    # Older files may name a projection, and then hold metres.
    axes = ("longitude", "latitude") if are_places(degrees).mean() > 0.5 else ("x", "y")
    keys = {key for record in records for key in record}
    if any(key.lower() in (*axes, *AXES) for key in keys):
        axes = (f"geometry {axes[0]}", f"geometry {axes[1]}")
    for record, position in zip(records, positions, strict=True):
        record[axes[1]], record[axes[0]] = position[::-1]
    return records


def _position(geometry: Any) -> tuple[float, float]:
    """The longitude and the latitude, or NaN where there is none."""
    if geometry and geometry["type"] == "Point" and geometry["coordinates"]:
        return float(geometry["coordinates"][0]), float(geometry["coordinates"][1])
    if not (corners := list(_corners(geometry))):
        return np.nan, np.nan
    x, y = np.array(corners, np.float64).T
    if np.ptp(x) > 180 >= np.abs(x).max() and np.ptp(x % 360) < np.ptp(x):  # across the date line
        return float((np.ptp(x % 360) / 2 + (x % 360).min() + 180) % 360 - 180), _middle(y)
    return _middle(x), _middle(y)


def _middle(values: Floats) -> float:
    return float(values.min() + values.max()) / 2


def _corners(part: Any) -> Iterator[list[float]]:
    if isinstance(part, dict):
        yield from _corners(part["geometries" if "geometries" in part else "coordinates"])
    elif part and not isinstance(part[0], list | dict):
        yield part[:2]
    else:
        for inner in part or ():
            yield from _corners(inner)
