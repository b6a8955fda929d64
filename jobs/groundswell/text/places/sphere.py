"""Distances and centres on the globe, in degrees of latitude and longitude."""

import math
from collections.abc import Iterable

import polars as pl

EARTH_RADIUS_KM = 6371.0088


def distance_km(
    latitude: pl.Expr, longitude: pl.Expr, to_latitude: pl.Expr | float, to_longitude: pl.Expr | float
) -> pl.Expr:
    """The great-circle distance, by the haversine formula. Null stays null."""
    north = ((latitude - to_latitude).radians() / 2).sin()
    east = ((longitude - to_longitude).radians() / 2).sin()
    narrowing = to_latitude.radians().cos() if isinstance(to_latitude, pl.Expr) else math.cos(math.radians(to_latitude))
    haversine = north**2 + latitude.radians().cos() * narrowing * east**2
    return 2 * EARTH_RADIUS_KM * haversine.clip(0, 1).sqrt().arcsin()


def centre(points: Iterable[tuple[float, float, float]]) -> tuple[float, float]:
    """The mean of (latitude, longitude, weight) points, which is also right across the date line."""
    x = y = z = 0.0
    for latitude, longitude, weight in points:
        north, east = math.radians(latitude), math.radians(longitude)
        x += weight * math.cos(north) * math.cos(east)
        y += weight * math.cos(north) * math.sin(east)
        z += weight * math.sin(north)
    return round(math.degrees(math.atan2(z, math.hypot(x, y))), 4), round(math.degrees(math.atan2(y, x)), 4)
