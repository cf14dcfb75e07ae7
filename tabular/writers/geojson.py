"""The user's places as GeoJSON (RFC 7946), with the added columns among the properties."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any, BinaryIO

import numpy as np

from ...kinds.place import Place, find_places
from ...runtime.arrays import Floats
from ...runtime.errors import UsageError
from ...runtime.threads import row_blocks
from ..columns.cells import first_cells, with_kinds
from ..columns.finder import Finder
from ..decoder import Decoder
from ..options import ReadOptions
from ..readers.reader import Heading, Reader
from .added import AddedColumns
from .typed import finite, records

_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
_FEATURES_AT_ONCE = 10_000
_DECIMALS = 9  # of a degree, which is a tenth of a millimetre


def collection_in(stored: Reader) -> dict[str, Any] | None:
    """The input itself, if that is GeoJSON."""
    return getattr(getattr(stored, "store", None), "collection", None)


def write_collection(file: BinaryIO, collection: dict[str, Any], added: AddedColumns) -> None:
    """With its features, their geometries and all its other members as they came."""

    def batches() -> Iterator[list[dict[str, Any]]]:
        for at in row_blocks(len(collection["features"]), 1, _FEATURES_AT_ONCE):
            features = collection["features"][at]
            rows = zip(*(column.tolist() for column in added.take(len(features))), strict=True)
            cells = (dict(zip(added.names, row, strict=True)) for row in rows)
            yield [
                feature | {"properties": finite((feature.get("properties") or {}) | own)}
                for feature, own in zip(features, cells, strict=True)
            ]

    _write(file, {key: own for key, own in collection.items() if key != "features"}, batches())


def write_points(
    file: BinaryIO, stored: Reader, added: AddedColumns, places: Iterator[Floats]
) -> None:
    """A feature for each row, whose geometry is null where it has no place."""
    axes = AddedColumns(({"y": own[:, 0], "x": own[:, 1]} for own in places), ())

    def features(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        latitudes, longitudes = (axis.tolist() for axis in axes.take(len(rows)))
        return [
            {
                "type": "Feature",
                "properties": row,
                "geometry": {"type": "Point", "coordinates": [x, y]} if x + y == x + y else None,
            }
            for row, x, y in zip(rows, longitudes, latitudes, strict=True)
        ]

    _write(file, {"type": "FeatureCollection"}, map(features, records(stored, added)))


def _write(file: BinaryIO, members: dict[str, Any], batches: Iterator[list[Any]]) -> None:
    def put(text: str) -> None:
        file.write(text.encode(errors="backslashreplace"))  # JSON's escape for a lone surrogate

    put(f'{_encode(members)[:-1]}, "features": [')
    for number, features in enumerate(filter(None, batches)):
        put("," * bool(number) + "\n" + ",\n".join(map(_encode, features)))
    put("\n]}\n")


def places_in(reader: Reader, options: ReadOptions) -> Iterator[Floats]:
    """Blocks of latitudes and longitudes. Of several places, the first that is clustered."""
    heading = with_kinds(reader, first_cells(reader), options)
    finder = Finder(heading.names, heading.numbered, heading.groups)
    asked, unwanted = (finder.many(own, "columns") for own in (options.columns, options.exclude))
    pairs = find_places(heading.names, lambda _: np.empty(0))
    pairs.sort(key=lambda pair: pair[0] in unwanted or bool(asked and pair[0] not in asked))
    numbers = [
        c for c in asked or range(heading.width) if c not in {*heading.not_numeric, *unwanted}
    ]
    if options.only_place and not pairs and len(numbers) > 1:
        pairs = [(numbers[-2], numbers[-1])]
    for pair in pairs:
        blocks = _degrees(reader, heading, pair, options)
        first = next(blocks, np.empty((0, 2)))
        names = [heading.names[column] for column in pair]
        is_named = options.only_place or find_places(names, first.T.__getitem__)
        if is_named and np.isfinite(first).all(axis=1).any():
            return chain([first], blocks)
    raise UsageError(
        "--out as GeoJSON needs a place: columns named like lat and lon, or cells such as "
        "POINT (4.9 52.3). For other names, give --metric haversine --columns LAT,LON."
    )


def _degrees(
    reader: Reader, heading: Heading, pair: tuple[int, int], options: ReadOptions
) -> Iterator[Floats]:
    kinds = {column: heading.kinds[column] for column in pair if column in heading.kinds}
    decoder, numeric = Decoder(heading, kinds, options.na), [c for c in pair if c not in kinds]
    for block in reader.blocks(numeric, decoder.sources):
        cells = dict(zip(numeric, block.values.T, strict=True)) | decoder(block.texts)
        degrees = np.column_stack([cells[column] for column in pair]).astype(np.float64)
        degrees[Place(np.arange(2)).hidden_blanks(degrees)[:, 0]] = np.nan
        degrees[:, 1] = np.where(degrees[:, 1] > 180, degrees[:, 1] - 360, degrees[:, 1])
        if len(degrees):
            yield degrees.round(_DECIMALS)
