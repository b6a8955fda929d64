"""A collection's zones on the map, from GeoJSON."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import shapely
from shapely.affinity import translate
from shapely.errors import GEOSException

from groundswell.errors import InputError
from groundswell.text.places.sphere import centre
from groundswell.text.tags.arrays import Flags

WORLD = shapely.box(-180, -90, 180, 90)
LARGEST = 50_000_000


@dataclass(frozen=True)
class Area:
    shape: shapely.MultiPolygon
    """Cut at the antimeridian."""

    @classmethod
    def of(cls, geojson: str | bytes) -> "Area":
        """Takes the polygons of a geometry, a feature, or a collection of either."""
        if len(geojson) > LARGEST:
            raise InputError(f"The area is larger than {LARGEST // 10**6} MB. Simplify its outline.")
        try:
            zones = [_zone(rings) for rings in _polygons(json.loads(geojson))]
            parts = shapely.get_parts(shapely.union_all(zones))
        except RecursionError:
            raise InputError("The area is not valid GeoJSON: it is nested about 1,000 levels deep or more.") from None
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, GEOSException) as error:
            raise InputError(f"The area is not valid GeoJSON: {error}.") from None
        if not (polygons := [part for part in parts if isinstance(part, shapely.Polygon) and part.area]):
            raise InputError("The area has no polygon. Points and lines enclose nothing.")
        return cls(shapely.MultiPolygon(polygons))

    def geojson(self) -> str:
        return shapely.to_geojson(self.shape)

    def holds(self, latitude: pl.Series, longitude: pl.Series) -> Flags:
        """A point on an edge is inside, and an unknown one is not."""
        return np.asarray(shapely.intersects_xy(self.shape, longitude.to_numpy(), latitude.to_numpy()))

    def centre(self) -> tuple[float, float]:
        return centre((zone.centroid.y, zone.centroid.x, zone.area) for zone in self.shape.geoms)


def _polygons(item: Any) -> Iterator[Any]:
    if item["type"] == "Polygon":
        yield item["coordinates"]
    elif item["type"] == "MultiPolygon":
        yield from item["coordinates"]
    for inner in filter(None, [item.get("geometry"), *item.get("features", []), *item.get("geometries", [])]):
        yield from _polygons(inner)


def _zone(rings: Any) -> shapely.Geometry:
    outer, *holes = map(_enclosed, rings)
    return shapely.difference(outer, shapely.union_all(holes)) if holes else outer


def _enclosed(ring: Any) -> shapely.Geometry:
    """An edge goes the short way round the globe, unless it spans the whole map."""
    east, north = np.array([point[:2] for point in [*ring, ring[0]]], np.float64).T
    if not (np.abs(north).max() <= 90 and np.abs(east).max() <= 360):
        raise ValueError("a position is off the globe. Give degrees, longitude first")
    steps = np.diff(east)
    turns = np.where((np.abs(steps) > 180) & (np.abs(steps) != 360), -np.sign(steps), 0)
    east = east + 360 * np.cumulative_sum(turns, include_initial=True)
    points = list(zip(east, north, strict=True))
    if turns.sum():
        pole = 90 if north.mean() > 0 else -90
        points += [(east[-1], pole), (east[0], pole)]
    whole = shapely.make_valid(shapely.Polygon(points))
    return shapely.union_all([translate(whole, shift).intersection(WORLD) for shift in (-360, 0, 360)])
