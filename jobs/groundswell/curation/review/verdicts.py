"""Finds the decision in force for each seed."""

import polars as pl
import polars.selectors as cs

from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.text.urls.crawl import crawl_url
from groundswell.text.urls.domains import HOST
from groundswell.text.urls.keys import current_key, url_key
from groundswell.text.urls.personal import are_personal
from groundswell.text.urls.social import is_social
from groundswell.text.urls.wrappers import original, unwrapped

EVERY_COLLECTION = "*"
NO_COLLECTION = "_pinned"
"""Where an export lists pins that belong to no collection. No real collection's name starts like this."""
LONGEST_CHAIN = 4
KEEPS_OUT = pl.col("decision").is_in(["reject", "block"])


def stored_decisions(lake: Lake) -> pl.DataFrame:
    """Their targets are cleaned again, since an earlier release may have cleaned less. `stored_key` finds the row."""
    rows = StoreTable(lake, "decisions").scan().collect()
    urls = {url: crawl_url(url) or url for url in rows.filter(kind="url")["target"]}
    keys = {url: url_key(cleaned) for url, cleaned in urls.items()}
    rows = rows.with_columns(
        pl.col("target").replace(urls),
        target_key=pl.col("target").replace_strict(keys, default=pl.col("target_key"), return_dtype=pl.String),
        stored_key="target_key",
    )
    return with_page_keys(lake, rows)


def decisions_in_force(lake: Lake) -> pl.DataFrame:
    """A collection that takes over a merged event's posts takes its blocks too, or their links would come back."""
    stored, openings = stored_decisions(lake), StoreTable(lake, "openings").scan().collect()
    followers = openings.filter(pl.col("merged_into").is_null()).select(merged_into="event_id", heir="collection")
    heirs = openings.join(followers, on="merged_into").select("collection", "heir")
    inherited = stored.filter(decision="block").join(heirs, on="collection").with_columns(collection="heir")
    return pl.concat([stored, inherited.drop("heir").sort("decided_at", "target", "collection")])


def redirects(lake: Lake) -> pl.DataFrame:
    """The `link_key` of each fetched link that led elsewhere, and the address it `leads_to`."""
    return _leads(StoreTable(lake, "resolutions").scan())


def with_page_keys(lake: Lake, decisions: pl.DataFrame) -> pl.DataFrame:
    """Adds `page_key`, the key of where the target leads, so a decision on a short link follows it to its page."""
    page = pl.col("link_key").str.split("?").list.first()
    asked = decisions.lazy().select(link_key="target_key")
    tried = StoreTable(lake, "resolutions").scan().filter(pl.col("state") != "rejected").join(asked, page, how="semi")
    pages = {key: current_key(url) for key, url in _leads(tried).iter_rows()}
    return decisions.with_columns(page_key=pl.col("target_key").replace(pages))


def matches(seeds: pl.DataFrame, decisions: pl.DataFrame, leads: pl.DataFrame) -> pl.DataFrame:
    """Each decision that bears on a seed, with that seed's `row`. `seeds` need `collection` and `url`."""
    return _bearing_on(seeds, decisions, _pages(seeds["url"], decisions, leads))


def with_verdicts(seeds: pl.DataFrame, decisions: pl.DataFrame, leads: pl.DataFrame) -> pl.DataFrame:
    """Adds the `decision` in force, its `kind` and its `target_key`.

    A block wins. Otherwise the narrowest decision does, and of equally narrow ones the newest. A link that is among
    the redirects in `leads` also answers for its page: it is personal if that is, and decisions on that apply to it.
    So does a wrapper, except that only a decision of its own lets it in.
    """
    pages = _pages(seeds["url"], decisions, leads)
    behind = pages.filter(pl.col("url") != pl.col("page"))
    is_personal = are_personal(seeds["url"])
    is_disguised = seeds["url"].is_in(behind["url"].filter(are_personal(behind["page"])).implode())
    # Trusting an archive or a shortener says nothing about the people whose posts it leads to.
    is_elsewhere = pl.lit(is_disguised & ~seeds.select(is_social(pl.col("url"))).to_series()).gather("row")
    found = _bearing_on(seeds, decisions, pages)
    found = found.filter(KEEPS_OUT | ~(is_elsewhere & pl.col("is_own") & (pl.col("kind") == "domain")))
    narrowest_last = (
        pl.col("decision") == "block",
        pl.col("kind") == "url",
        pl.when(kind="domain").then(pl.col("target").str.len_bytes()).otherwise(0),
        pl.col("collection") != EVERY_COLLECTION,
        "decided_at",
        "target",
        "is_own",
    )
    winners = found.sort(narrowest_last).unique("row", keep="last")
    verdicts = winners.select("row", "decision", "kind", "target_key")
    seeds = seeds.with_columns(pl.col("is_personal") | is_personal | is_disguised)
    return seeds.with_row_index("row").join(verdicts, on="row", how="left", maintain_order="left").drop("row")


def _pages(urls: pl.Series, decisions: pl.DataFrame, leads: pl.DataFrame) -> pl.DataFrame:
    """Each `page` that a `url` is, redirects to or has inside it, with its `key` and whether the way `is_wrapped`."""
    needs_keys = leads.height or "url" in decisions["kind"]
    last = urls.unique().to_frame("url").with_columns(page="url", is_wrapped=False)
    steps = []
    for _ in range(LONGEST_CHAIN):
        steps.append(last := last.with_columns(key=_keys(last["page"]) if needs_keys else pl.lit(None, pl.String)))
        inside = last.join(unwrapped(last["page"]), left_on="page", right_on="url")
        moved = last.join(leads, left_on="key", right_on="link_key").select(
            "url", page="leads_to", is_wrapped="is_wrapped"
        )
        last = pl.concat([inside.select("url", page="inner", is_wrapped=True), moved]).unique()
    return pl.concat(steps)


def _bearing_on(seeds: pl.DataFrame, decisions: pl.DataFrame, pages: pl.DataFrame) -> pl.DataFrame:
    reached = seeds.select("collection", "url").with_row_index("seed").join(pages, on="url")
    ways = reached.select("seed", "is_wrapped", is_own=pl.col("url") == pl.col("page")).with_row_index("row")
    found = _direct(reached.with_columns(url="page"), decisions).join(ways, on="row")
    # Pinning a page is no reason to list every link to it.
    decision = pl.when("is_own").then("decision").otherwise(pl.col("decision").replace("pin", "accept"))
    return found.filter(KEEPS_OUT | ~pl.col("is_wrapped")).with_columns(decision, row="seed")


def _direct(seeds: pl.DataFrame, decisions: pl.DataFrame) -> pl.DataFrame:
    rows = seeds.select("url", url_key="key", seed_collection="collection").with_row_index("row")
    # A block on an archive's or a mirror's copy is meant for the page.
    blocked = decisions.filter(decision="block", kind="url")["target"]
    copied = {url: url_key(page) for url in blocked if (page := original(url))}
    copied_key = pl.when(decision="block").then(pl.col("target").replace_strict(copied, default=None))
    keys = pl.concat_list(cs.ends_with("_key"), copied_key.cast(pl.String)).list.unique()
    by_key = decisions.with_columns(key=keys).explode("key")
    host = pl.col("url").str.extract(HOST).str.strip_chars("[].")
    hosts = rows.select(host.unique()).to_series().drop_nulls()
    parents = [(name, f"*.{name.split('.', n)[-1]}") for name in hosts for n in range(name.count(".") + 1)]
    named = pl.DataFrame(parents, {"host": pl.String, "key": pl.String}, orient="row").join(by_key, on="key")
    found = [rows.with_columns(host=host).join(named, on="host"), rows.join(by_key, left_on="url_key", right_on="key")]
    applies = (pl.col("collection") == EVERY_COLLECTION) | (pl.col("collection") == pl.col("seed_collection"))
    return pl.concat(found, how="diagonal").filter(applies).select("row", *decisions.columns)


def _leads(resolutions: pl.LazyFrame) -> pl.DataFrame:
    moved = resolutions.filter(pl.col("link") != pl.col("url")).sort("tried_at").select("link", "link_key", "url")
    rows = moved.collect()
    # Only parameters make a key differ from the one that an earlier release stored.
    stale = rows["link"].filter(rows["link_key"].str.contains("?", literal=True)).unique()
    key = pl.col("link").replace_strict(stale, _keys(stale), default=pl.col("link_key"), return_dtype=pl.String)
    return rows.select(link_key=key, leads_to="url").unique("link_key", keep="last")


def _keys(urls: pl.Series) -> pl.Series:
    return pl.Series([current_key(url) for url in urls.to_list()], dtype=pl.String)
