"""Judges each window's number of posts against its own bounds."""

from typing import Any

import polars as pl

from groundswell.lake.gates.suite import validate_order

# Late and deleted posts move a count a little all the time, and must not undo a release.
RELEASE_SLACK_PERCENT = 10


def judge_volume(windows: pl.DataFrame) -> tuple[pl.Series, dict[str, Any]]:
    """Whether each of these ledger rows is to be held, and the validation that says so."""
    positions = pl.int_range(windows.height, eager=True)
    if not windows["min_posts"].count() and not windows["max_posts"].count():
        return positions.is_in([]), {}
    n_posts, n_released = pl.col("n_posts"), pl.col("n_released")
    slack = -(-n_released * RELEASE_SLACK_PERCENT // 100)
    counts = windows.select(
        n_posts,
        floor=pl.min_horizontal(pl.col("min_posts").fill_null(0), n_released - slack),
        ceiling=pl.max_horizontal(pl.col("max_posts").fill_null(n_posts), n_released + slack),
    )
    result = validate_order("volume", counts, ["floor", "n_posts", "ceiling"])
    outside = [row for each in result.results if not each.success for row in each.result["unexpected_index_list"]]
    return positions.is_in(outside), result.to_json_dict()  # type: ignore[no-untyped-call]
