"""A place that a table gives twice counts once."""

import json

import numpy as np
import pandas as pd
import pytest

from kseed.tabular.read import as_table, read_table
from kseed.tabular.sources.source import open_source

PLACES = np.random.default_rng(0).normal([52, 5], 0.5, (60, 2)).round(6)
PROPERTIES = {
    "nothing": lambda lat, lon: {},
    "columns": lambda lat, lon: {"lat": round(lat, 4), "lon": round(lon, 4)},
    "columns as text": lambda lat, lon: {"Latitude": str(lat), "Longitude": str(lon)},
    "columns with gaps": lambda lat, lon: {"lat": lat, "lon": lon} if lat > 51.7 else {},
    "a record": lambda lat, lon: {"geo_point_2d": {"lon": lon, "lat": lat}},
    "a list, latitude first": lambda lat, lon: {"geo_point_2d": [lat, lon]},
    "a list under any name": lambda lat, lon: {"middle": [lon, lat]},
    "text": lambda lat, lon: {"wkt": f"POINT ({lon} {lat})"},
    "a geometry": lambda lat, lon: {"location": {"type": "Point", "coordinates": [lon, lat]}},
}


@pytest.mark.parametrize("form", PROPERTIES)
def test_a_property_that_repeats_the_geometry(form, tmp_path):
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [lon, lat]},
            "properties": PROPERTIES[form](lat, lon),
        }
        for lat, lon in PLACES.tolist()
    ]
    path = tmp_path / "places.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    with open_source(str(path)) as source:
        values = read_table(source).values
    np.testing.assert_allclose(np.sort(values, axis=1), np.sort(PLACES, axis=1), atol=1e-4)


def test_two_places_on_one_field_both_count():
    near = np.random.default_rng(1).uniform(0, 0.0008, (60, 4)) + np.tile([52, 5], 2)
    names = ["from_lat", "from_lon", "to_lat", "to_lon"]
    assert as_table(pd.DataFrame(near, columns=names)).columns == tuple(names)
