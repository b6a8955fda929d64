"""A slice is one collection's day: a file of seeds, and the three files that describe it."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.layout import day_of
from groundswell.lake.results import ResultTable, day_start, read_slice
from groundswell.lake.streams import Stream
from groundswell.runtime.daily import digest, same_slice, without_source
from groundswell.runtime.stamps import Stamp, stamps_of
from groundswell.stages.collections.links.candidates import PAGE_CHARACTERS
from groundswell.stages.profiles.method.classes import by_post_class
from groundswell.stages.profiles.method.describing import describe
from groundswell.times import Period

# `profiles` carries the stamp, so it is put in place last.
TABLES = ("post_classes", "profile_counts", "profiles")
READ = [
    *("url", "page_text", "created_at", "published_at"),
    *("n_posts", "search_rank", "post_classes", "is_micro_collection"),
]


@dataclass(frozen=True)
class Slice:
    stream: Stream
    seeds: Path
    lookups: pl.DataFrame | None
    """What `archive_states` knows of its seeds. None on a past day, which later lookups do not outdate."""
    ranked_from: Stamp
    made_from: Stamp | None
    """That of the published profile, if there is one."""

    @property
    def collection(self) -> str:
        return self.seeds.stem

    def file(self, table: str) -> Path:
        return same_slice(self.stream.lake, table, self.seeds)

    def stamp(self) -> dict[str, str]:
        """What a profile is made from. The seeds' own stamp stands for them and for their candidates."""
        ranked_from = {name: value for name, value in self.ranked_from.items() if name != "candidates_file"}
        made_from = {
            "seeds": digest(repr(sorted(ranked_from.items())).encode()),
            "settings": digest(self.stream.settings.profiles.model_dump_json().encode()),
        }
        return made_from | ({} if self.lookups is None else {"lookups": digest(self.lookups.write_csv().encode())})

    def why_pending(self) -> str | None:
        if (made_from := self.made_from) is None:
            return "new seeds"
        return next((f"{name} changed" for name, value in self.stamp().items() if made_from.get(name) != value), None)

    def tables(self) -> dict[str, pl.DataFrame]:
        """Its rows of each of TABLES."""
        links, settings = self._links(), self.stream.settings.profiles
        profile = describe(links, settings.top_ngrams)
        parts = (by_post_class(links, settings.relevant_above), profile.counts, profile.summary)
        key = {"collection": pl.lit(self.collection), "date": pl.lit(day_start(self.seeds))}
        return {
            name: contract(name).conform(rows.with_columns(**key)) for name, rows in zip(TABLES, parts, strict=True)
        }

    def _links(self) -> pl.DataFrame:
        seeds = read_slice(self.seeds, ["url", "qp_relevance"])
        has_words = pl.any_horizontal(pl.col("page_text", "title", "text").is_not_null())
        candidates = pl.scan_parquet(self.file("candidates").read_bytes()).select(*READ, has_words=has_words)
        links = candidates.collect(engine="streaming").join(seeds, on="url")
        lookups = archive_states(self.stream.lake) if self.lookups is None else self.lookups
        return _with_whole_texts(links.join(lookups, on="url", how="left"), self.stream.posts_lake).with_columns(
            collected_at=pl.col("created_at").fill_null(day_start(self.seeds)),
            is_posted=pl.col("n_posts") > 0,
            is_search_result=pl.col("search_rank").is_not_null(),
            relevance=pl.when("has_words").then("qp_relevance"),
        )


def slices_of(stream: Stream, period: Period) -> list[Slice]:
    """Oldest first. `period` only says how far to go with days that have no profile yet."""
    lake = stream.lake
    files, profiles = stamps_of(lake, "seeds"), stamps_of(lake, "profiles")
    candidates = set(ResultTable(lake, "candidates").files())
    latest = {path.stem: path for path in files}
    states = archive_states(lake) if files else None

    def lookups(path: Path) -> pl.DataFrame | None:
        if states is None or latest[path.stem] != path:
            return None
        if states.is_empty():
            return states
        return states.join(read_slice(path, ["url"]), on="url", how="semi").sort("url")

    slices = (
        Slice(stream, path, lookups(path), stamp, profiles.get(same_slice(lake, "profiles", path)))
        for path, stamp in files.items()
    )
    is_due = Period(None, period.end).touches
    return [
        each
        for each in slices
        if each.file("candidates") in candidates and (is_due(day_of(each.seeds)) or each.made_from)
    ]


def orphans(lake: Lake) -> list[Path]:
    """Files whose seeds are gone."""
    return without_source(lake, TABLES, "seeds")


def archive_states(lake: Lake) -> pl.DataFrame:
    """`url` and `is_archived`, where that is known."""
    known = StoreTable(lake, "archive_lookups").scan().filter(pl.col("state") != "unknown")
    return known.select("url", is_archived=pl.col("state") == "archived").collect()


def _with_whole_texts(links: pl.DataFrame, lake: Lake) -> pl.DataFrame:
    """A candidate keeps only the start of its page. The rest is in the first stored version that starts so."""
    cut = links.filter(pl.col("page_text").str.len_chars() >= PAGE_CHARACTERS).select("url", "page_text")
    if cut.is_empty():
        return links
    wanted = cut["url"].implode()
    pages = StoreTable(lake, "pages").scan().filter(pl.col("url").is_in(wanted) | pl.col("final_url").is_in(wanted))
    whole = (
        pages.select("fetched_at", "text", url=pl.concat_list("url", "final_url"))
        .explode("url")
        .join(cut.lazy(), on="url")
        .filter(pl.col("text").str.starts_with(pl.col("page_text")))
        .group_by("url")
        .agg(whole_text=pl.col("text").sort_by("fetched_at", "text").first())
    )
    return links.join(whole.collect(), on="url", how="left").with_columns(
        page_text=pl.coalesce("whole_text", "page_text")
    )
