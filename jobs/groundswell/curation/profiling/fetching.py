"""Learns from the web what a brought collection does not say: its pages' texts, and whether they are archived."""

from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from groundswell.config import Settings
from groundswell.config.storage import LakeSettings
from groundswell.crawl.loop import run
from groundswell.curation.archives.lookups import look_up_seeds
from groundswell.lake import Lake
from groundswell.net import Client
from groundswell.pages import fetch_pages
from groundswell.pages.rows import page_name
from groundswell.stages.profiles.inputs import archive_states
from groundswell.stages.profiles.method.measures import IS_SHORTENED
from groundswell.stages.seeds.link_lists import Report

# No web archive is older, so any capture counts.
FIRST_CAPTURES = datetime(1991, 1, 1, tzinfo=UTC)


def with_fetched(links: pl.DataFrame, settings: Settings, report: Report) -> pl.DataFrame:
    """What is fetched goes to a temporary lake, so that nothing is kept."""
    with TemporaryDirectory(prefix="groundswell-") as folder:
        lake = Lake.open(settings.model_copy(update={"lake": LakeSettings(path=Path(folder))}), create=True)
        return _with_states(_with_pages(links, settings, lake, report), settings, lake, report)


def _with_pages(links: pl.DataFrame, settings: Settings, lake: Lake, report: Report) -> pl.DataFrame:
    urls = links.filter(pl.col("page_text").is_null())["url"].unique(maintain_order=True).to_list()
    if not urls:
        return links

    async def fetch() -> pl.DataFrame:
        async with Client(settings.net, lake) as client:
            return await fetch_pages(client, urls, lake, settings.engine.workers)

    pages, is_read = run(fetch()), pl.col("status").eq_missing(200)
    if (failed := pages.filter(~is_read)).height:
        url, error, status = failed.select("url", "error", "status").row(0)
        report(f"Could not read {failed.height:,} of {pages.height:,} pages, such as {url}: {error or status}.")
    stored_as = pl.Series(map(page_name, links["url"]), dtype=pl.String)
    read = pages.filter(is_read).select("text", "fetched_at", "final_url", stored_as="url", declared_at="published_at")
    return (
        links.with_columns(stored_as=stored_as)
        .join(read, on="stored_as", how="left")
        .with_columns(
            url=pl.coalesce(pl.when(IS_SHORTENED).then("final_url"), "url"),
            page_text=pl.coalesce("page_text", "text"),
            published_at=pl.coalesce("published_at", "declared_at"),
            collected_at=pl.coalesce("collected_at", "fetched_at"),
        )
    )


def _with_states(links: pl.DataFrame, settings: Settings, lake: Lake, report: Report) -> pl.DataFrame:
    if not settings.archives.is_set:
        return links
    seeds = links.select("url").unique().with_columns(since=FIRST_CAPTURES)
    # If time runs out, those that were asked for are a fair sample.
    seeds = seeds.sort("url").with_columns(rank=pl.int_range(pl.len()).shuffle(seed=0))
    for archive, error in look_up_seeds(settings, lake, seeds, datetime.now(UTC)).errors.items():
        report(f"{archive} failed: {error}.")
    return links.drop("is_archived").join(archive_states(lake), on="url", how="left")
