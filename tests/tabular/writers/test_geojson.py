"""GeoJSON in and out."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from tables import hand_back, read

from kseed.runtime.errors import DataError, UsageError


def feature(kind, coordinates, **properties):
    geometry = kind and {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "properties": properties or None, "geometry": geometry}


FEATURES = [
    feature("Point", [4.9, 52.3, 7], name="Dam", tags={"open": True}, cluster="old") | {"id": "a"},
    feature("Polygon", [[[0, 1], [2, 1], [2, 5], [0, 1]]], name='"Köln"'),
    feature("LineString", [[179, -17], [-177, -19]]),
    feature(None, None, name="nowhere"),
]
COLLECTION = {"type": "FeatureCollection", "name": "stops", "features": FEATURES}
PLACE = ("latitude", "longitude")


@pytest.mark.parametrize(
    "content", [json.dumps(COLLECTION, indent=1), "\n".join(map(json.dumps, FEATURES))]
)
def test_each_geometry_is_a_place(content):
    expected = [[52.3, 4.9], [3, 1], [-18, -179], [np.nan, np.nan]]
    np.testing.assert_array_equal(read(content, columns=PLACE).values, expected)


def test_the_features_come_back_whole():
    back = json.loads(hand_back(json.dumps(COLLECTION), "out.geojson"))
    assert [own["properties"].pop("cluster_2") for own in back["features"]] == [0, 1, 2, 3]
    back["features"][2]["properties"] = None
    assert back == COLLECTION


def test_a_place_among_the_properties_counts_once():
    features = [feature("Point", [4.91234, 52.0 + n], lat=52.0 + n, lng=4.912) for n in range(3)]
    assert read(json.dumps(COLLECTION | {"features": features})).columns == ("lat", "lng")


def test_a_damaged_feature_is_named():
    with pytest.raises(DataError, match="feature 2"):
        read(json.dumps(COLLECTION | {"features": [FEATURES[0], feature("Point", ["east"])]}))


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("stop,lon,lat\nA,4.9,52.3\nB,350.1,-3.5\nC,,\nD,0,0\n", {}),
        ("stop;at\nA;POINT (4.9 52.3)\nB;POINT (-9.9 -3.5)\nC;\nD;POINT EMPTY\n", {}),
        ("stop,n,e\nA,52.3,4.9\nB,-3.5,-9.9\nC,,\nD,91,1\n", {"only_place": True}),
    ],
)
def test_a_table_of_places_becomes_points(content, options):
    features = json.loads(hand_back(content, "out.geojson", **options))["features"]
    points = [own["geometry"] and own["geometry"]["coordinates"] for own in features]
    assert points == [[4.9, 52.3], [-9.9, -3.5], None, None]
    assert features[1]["properties"].items() >= {"stop": "B", "cluster": 1}.items()


def test_a_table_without_a_place_is_refused():
    with pytest.raises(UsageError, match="needs a place"):
        hand_back("lat_accel,long_accel\n0.1,0.3\n0.2,0.5\n", "out.geojson")


@pytest.mark.skipif(not shutil.which("ogrinfo"), reason="needs GDAL's programs")
def test_gdal_reads_the_result(tmp_path):
    path = tmp_path / "out.geojson"
    path.write_bytes(hand_back("lat,lon\n52.3,4.9\n,\n1,2\n", path.name))
    shown = subprocess.run(["ogrinfo", "-al", path], capture_output=True, text=True, check=True)
    assert "POINT (4.9 52.3)" in shown.stdout
    assert "cluster (Integer) = 1" in shown.stdout
