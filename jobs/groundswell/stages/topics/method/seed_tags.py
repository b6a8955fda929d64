"""enBlogue's three rules for choosing seed tags."""

import polars as pl

from groundswell.config.topics import TopicSettings


def seed_reach(settings: TopicSettings) -> int:
    """How many earlier windows the choice of seeds looks at."""
    return int(settings.seed_share < 1 and settings.seed_rule != "popularity")


def is_seed(
    qualifying: pl.DataFrame, all_tags: pl.DataFrame, windows: pl.DataFrame, settings: TopicSettings
) -> pl.Series:
    """For each row of `qualifying`, which is ordered by window and tag so that ties go by tag text."""
    if settings.seed_share == 1:
        return pl.repeat(True, qualifying.height, eager=True)
    tags = qualifying.with_columns(popularity="n")
    if seed_reach(settings):
        sizes = windows.select("window", size="n_posts")
        before = all_tags.join(sizes, on="window").select(
            "key", window=pl.col("window") + 1, n_before="n", size_before="size"
        )
        tags = tags.join(sizes, on="window", maintain_order="left")
        tags = tags.join(before, on=["window", "key"], how="left", maintain_order="left")
        # The rise in share, times both windows' sizes: whole numbers, so that equal rises really tie.
        size_before = pl.col("size_before").max().over("window").fill_null(1)
        tags = tags.with_columns(rise=pl.col("n") * size_before - pl.col("n_before").fill_null(0) * pl.col("size"))
    quota = (pl.len() * settings.seed_share).round(9).ceil()
    measures = ["popularity", "rise"] if settings.seed_rule == "both" else [settings.seed_rule]
    leads = [(pl.col(name).rank("ordinal", descending=True) <= quota).over("window") for name in measures]
    return tags.select(pl.any_horizontal(leads)).to_series()
