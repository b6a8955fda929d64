import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundswell.errors import InputError
from groundswell.stages.collections.method.areas import Area


def box(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def polygon(*rings):
    return {"type": "Polygon", "coordinates": list(rings)}


def holds(geometry, *points):
    """Points are longitude first. The area goes through its stored form."""
    east, north = (pl.Series(values, dtype=pl.Float64) for values in zip(*points, strict=True))
    return Area.of(Area.of(json.dumps(geometry)).geojson()).holds(north, east).tolist()


def test_holes_and_several_zones():
    zones = [polygon(box(0, 0, 10, 10), box(4, 4, 6, 6)), None, polygon(box(20, 0, 30, 10))]
    features = {"type": "FeatureCollection", "features": [{"type": "Feature", "geometry": zone} for zone in zones]}
    assert holds(features, (1, 1), (5, 5), (25, 5), (15, 5), (None, None)) == [True, False, True, False, False]


@pytest.mark.parametrize(
    "fiji",
    [
        polygon(box(177, -19, -178, -16)),
        polygon(box(177, -19, 182, -16)),
        {"type": "MultiPolygon", "coordinates": [[box(177, -19, 180, -16)], [box(-180, -19, -178, -16)]]},
    ],
)
def test_each_way_of_crossing_the_antimeridian(fiji):
    assert holds(fiji, (178, -18), (-179, -18), (0, -18), (170, -18)) == [True, True, False, False]
    assert Area.of(json.dumps(fiji)).centre() == pytest.approx((-17.5, 179.5), abs=0.05)


def test_the_whole_map_and_a_ring_round_a_pole():
    assert holds(polygon(box(-180, -90, 180, 90)), (0, 0), (179, 80)) == [True, True]
    arctic = polygon([[0, 70], [120, 70], [-120, 70], [0, 70]])
    assert holds(arctic, (60, 80), (-170, 75), (60, 60)) == [True, True, False]


@given(st.integers(-180, 179), st.integers(2, 170))
def test_a_box_holds_its_middle_and_not_the_far_side(west, width):
    def wrapped(east):
        return (east + 180) % 360 - 180

    middle = west + width / 2
    zone = polygon(box(west, 0, wrapped(west + width), 10))
    assert holds(zone, (wrapped(middle), 5), (wrapped(middle + 180), 5)) == [True, False]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not valid GeoJSON"),
        ("[]", "not valid GeoJSON"),
        ('{"type": "Point", "coordinates": [1, 2]}', "no polygon"),
        (json.dumps(polygon(box(35, 139, 36, 140))), "longitude first"),
        (json.dumps(polygon([])), "not valid GeoJSON"),
    ],
)
def test_a_bad_area_is_explained(text, cause):
    with pytest.raises(InputError, match=cause):
        Area.of(text)
