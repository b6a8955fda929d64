"""Whether authors were where the event happened, by their posts' coordinates and the towns in their profiles."""

from collections.abc import Mapping

import polars as pl

from groundswell.config.voices import Method
from groundswell.stages.voices.method.crowd import Scene
from groundswell.stages.voices.method.numbering import within
from groundswell.text.places import distance_km, geocode

PLACE = ["crowd", "voice", "at", "latitude", "longitude"]


def bear_on(scene: Scene, method: Method) -> bool:
    return bool({"witness": scene.area or scene.epicentre, "masir": scene.area}.get(method))


def towns(posts: pl.DataFrame) -> pl.DataFrame:
    """Each author's stated locations that are on the map, with a `key` for the two."""
    stated = posts.select(*PLACE[:3], "author_location", within("voice", pl.col("author_location").hash()))
    stated = stated.filter(pl.col("author_location").is_not_null(), pl.col("key").is_first_distinct())
    return stated.hstack(geocode(stated["author_location"])).select(*PLACE, "key").drop_nulls()


def judged(
    scenes: Mapping[int, Scene],
    located: pl.DataFrame,
    members: pl.DataFrame | None,
    stated: pl.DataFrame | None,
    radius_km: float,
) -> pl.DataFrame:
    """Rows of `Crowd.places`. Coordinates from outside the collection only count against an area that somebody drew."""
    counts = pl.col("crowd").is_in([crowd for crowd, scene in scenes.items() if scene.area])
    if members is not None and located.height:
        counts |= within("crowd", pl.col("id")).is_in(members["key"].implode())
    places = located.filter(counts).select(*PLACE, is_exact=True)
    if stated is not None:
        places = places.vstack(stated.filter(pl.col("key").is_first_distinct()).select(*PLACE, is_exact=False))
    own = (_with_inside(rows, scenes[crowd], radius_km) for (crowd,), rows in places.group_by("crowd"))
    return pl.concat([places.clear().with_columns(is_inside=False), *own])


def _with_inside(places: pl.DataFrame, scene: Scene, radius_km: float) -> pl.DataFrame:
    if scene.area:
        return places.with_columns(is_inside=scene.area.holds(places["latitude"], places["longitude"]))
    distance = distance_km(pl.col("latitude"), pl.col("longitude"), *scene.epicentre or (0, 0))
    return places.with_columns(is_inside=distance <= radius_km)
