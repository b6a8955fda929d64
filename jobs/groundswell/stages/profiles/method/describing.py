"""From a collection's links to its profile."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import polars as pl
import polars.selectors as cs

from groundswell.lake.contracts import contract
from groundswell.stages.profiles.method import terms
from groundswell.stages.profiles.method.diversity import cosine_diversity, entity_diversity
from groundswell.stages.profiles.method.measures import AGE, DIGITS, HOST_OF_URL, days_before_collected, diversity
from groundswell.stages.profiles.method.mentions import mentioned_dates
from groundswell.stages.profiles.method.phrases import top_phrases
from groundswell.stages.profiles.method.readability import reading_grades
from groundswell.text.dates import TIMESTAMP
from groundswell.text.strays import with_possible_times
from groundswell.text.urls.domains import domains
from groundswell.text.urls.social import ANY_NETWORK, is_social

LINKS: dict[Any, Any] = {
    "url": pl.String,
    "page_text": pl.String,
    "published_at": TIMESTAMP,
    "collected_at": TIMESTAMP,
    "is_archived": pl.Boolean,
    "is_posted": pl.Boolean,
}
TOP_HOSTS = 10
# The thesis counts video sites and forums too, whose pages are not held as personal.
SOCIAL_HOST = rf"(?:^|\.)(?:(?:youtube|reddit|linkedin)\.com|youtu\.be|bsky\.app|{ANY_NETWORK})$"


@dataclass(frozen=True)
class Profile:
    summary: pl.DataFrame
    """One row of `profiles`, without `collection` and `date`."""
    counts: pl.DataFrame
    """Rows of `profile_counts`, likewise."""


def known_columns(links: pl.DataFrame) -> pl.DataFrame:
    """The columns of LINKS. Those that `links` lack are null."""
    return pl.concat([pl.DataFrame(schema=LINKS), links], how="diagonal_relaxed").select(*LINKS).cast(LINKS)


def describe(links: pl.DataFrame, n_phrases: int = 10) -> Profile:
    """`links` have a crawl `url`, which may repeat, and whichever other columns of LINKS are known."""
    links = with_possible_times(known_columns(links))
    # The sample of pairs for `entity_diversity` must not depend on the order given.
    links = links.sort("url", "collected_at", "published_at", "page_text").with_columns(HOST_OF_URL)
    pages = links.filter(pl.col("page_text").str.contains(r"\w"))
    content, phrases, mentions = _content(pages, n_phrases) if pages.height else _no_content()
    hosted = links.select("url", "host").drop_nulls()
    hosts = hosted.group_by(value="host").len("n_links").sort("n_links", "value", descending=[True, False])[:TOP_HOSTS]
    published, has_host = pl.col("published_at"), pl.col("host").is_not_null()
    summary = links.select(
        n_links=pl.len(),
        top_hosts=pl.lit(hosts["value"].to_list() or None, pl.List(pl.String)),
        top_hosts_share=pl.col("host").is_in(hosts["value"].implode()).mean(),
        n_dated=published.count(),
        first_published_at=published.min(),
        median_published_at=published.median(),
        last_published_at=published.max(),
        median_age_days=AGE.median(),
        url_diversity=diversity(pl.col("url").str.replace_all(r"^https?://|[?#].*", "")),
        host_diversity=diversity(pl.col("host")),
        domain_diversity=diversity(pl.lit(domains(hosted["url"]))),
        social_share=(pl.col("host").str.contains(SOCIAL_HOST) | is_social(pl.col("url"))).filter(has_host).mean(),
        n_looked_up=pl.col("is_archived").count(),
        archived_share=pl.col("is_archived").mean(),
        posted_share=pl.col("is_posted").mean(),
    ).hstack(content)
    parts = {
        "host": (hosts, hosted.height),
        "mentioned": (_by_day(mentions), pages.height),
        "ngram": (phrases, pages.height),
        "published": (_by_day(links["published_at"]), summary["n_dated"].item()),
    }
    counts = [
        rows.with_row_index("rank", 1).with_columns(kind=pl.lit(kind), share=pl.col("n_links") / total)
        for kind, (rows, total) in parts.items()
    ]
    return Profile(_shaped("profiles", summary), _shaped("profile_counts", pl.concat(counts, how="vertical_relaxed")))


def _content(pages: pl.DataFrame, n_phrases: int) -> tuple[pl.DataFrame, pl.DataFrame, pl.Series]:
    """The summary's columns that need text, the top phrases, and the dates mentioned."""
    words, names = terms.TermStore(), terms.TermStore()
    grades, mentions, n_read = [], [], 0
    for texts in terms.in_batches(pages["page_text"]):
        batch, own = terms.words_of(texts), pages.slice(n_read, len(texts))
        words.add(terms.content_terms(batch))
        names.add(terms.names(batch))
        grades.append(reading_grades(batch))
        dates = mentioned_dates(texts, own["published_at"])
        mentions.append(dates.with_columns(own["collected_at"].gather(dates["page"])))
        n_read += len(texts)
    content, grade, mentioned = words.take(), pl.concat(grades), pl.concat(mentions)
    phrases, counts = top_phrases(content, n_phrases), content.counts()
    del content
    summary = mentioned.select(
        n_pages=pages.height,
        top_ngrams=pl.lit(phrases["value"].to_list() or None, pl.List(pl.String)),
        content_diversity=cosine_diversity(counts),
        entity_diversity=entity_diversity(names.take().counts()),
        n_mentioned_dates=mentioned.height if pages.height else None,
        median_mentioned_at=pl.col("mentioned_at").median(),
        median_mentioned_age_days=days_before_collected("mentioned_at").median(),
        reading_grade=pl.lit(grade.median()),
        reading_grade_q1=grade.quantile(0.25, "linear"),
        reading_grade_q3=grade.quantile(0.75, "linear"),
    )
    return summary, phrases, mentioned["mentioned_at"]


@cache
def _no_content() -> tuple[pl.DataFrame, pl.DataFrame, pl.Series]:
    """Many collections have no page that was read."""
    return _content(pl.DataFrame(schema=LINKS), 1)


def _by_day(times: pl.Series) -> pl.DataFrame:
    return times.drop_nulls().dt.date().cast(pl.String).alias("value").value_counts(name="n_links").sort("value")


def _shaped(table: str, rows: pl.DataFrame) -> pl.DataFrame:
    return contract(table).conform(rows).drop("collection", "date").with_columns(cs.float().round(DIGITS))
