"""Works out how many posts each window may have."""

from datetime import timedelta

import numpy as np
import polars as pl

from groundswell.config.gates import VolumeSettings
from groundswell.lake.timeline import Timeline

BOUNDS = ["n_usual", "min_posts", "max_posts"]
RELEASE = ["n_released", "released_at", "release_reason"]


def with_bounds(
    windows: pl.DataFrame, settings: VolumeSettings, timeline: Timeline, sealed: pl.DataFrame
) -> pl.DataFrame:
    """Adds BOUNDS, which are null where there is none. `sealed` has the counts of windows whose posts may be gone."""
    usual = pl.col("n_usual")
    floor = pl.max_horizontal(pl.lit(settings.min_posts, pl.Int64), usual / pl.lit(settings.max_fall, pl.Float64))
    ceiling = pl.min_horizontal(pl.lit(settings.max_posts, pl.Int64), usual * pl.lit(settings.max_rise, pl.Float64))
    return windows.with_columns(n_usual=_usual(windows["window"], settings, timeline, sealed)).with_columns(
        min_posts=pl.when(pl.col("state") != "open").then(floor).cast(pl.Int64), max_posts=ceiling.cast(pl.Int64)
    )


def _usual(windows: pl.Series, settings: VolumeSettings, timeline: Timeline, sealed: pl.DataFrame) -> pl.Expr:
    """Nothing is usual where most of the earlier windows are empty, as at the start of a stream."""
    if not (settings.max_fall or settings.max_rise):
        return pl.lit(None, pl.Int64)
    steps_a_day = max(timedelta(days=1) // timeline.grid.stride, 1)
    earlier = (windows.to_numpy()[:, None] - steps_a_day * np.arange(1, settings.history + 1)).ravel()
    counts = pl.DataFrame({"window": earlier, "n_posts": timeline.posts_in(earlier)}).update(sealed, on="window")
    medians = np.median(counts["n_posts"].to_numpy().reshape(-1, settings.history), axis=1)
    return pl.lit(pl.Series(medians).cast(pl.Int64)).replace(0, None)
