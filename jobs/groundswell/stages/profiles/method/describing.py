"""From links to their profiles."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl
import polars.selectors as cs

from groundswell.lake.contracts import contract
from groundswell.stages.profiles.method import terms
from groundswell.stages.profiles.method.diversity import cosine_diversity, entity_diversity
from groundswell.stages.profiles.method.links import Links, known_columns
from groundswell.stages.profiles.method.measures import AGE, DIGITS, days_before_collected, diversity
from groundswell.stages.profiles.method.mentions import mentioned_dates
from groundswell.stages.profiles.method.phrases import top_phrases
from groundswell.stages.profiles.method.readability import reading_grades
from groundswell.text.strays import with_possible_times
from groundswell.text.tags.arrays import offsets_of

TOP_HOSTS = 10
TIMES = ["published_at", "collected_at"]
# Each kind of count, and the column of the summary that it is a share of.
TOTALS = {"host": "n_hosted", "mentioned": "n_pages", "ngram": "n_pages", "published": "n_dated"}
COUNTS = pl.Schema({"profile": pl.Int32(), "value": pl.String(), "n_links": pl.Int64()})
DIVERSITIES = pl.Schema({"profile": pl.Int32(), "content_diversity": pl.Float64(), "entity_diversity": pl.Float64()})


@dataclass(frozen=True)
class Profile:
    summary: pl.DataFrame
    """Rows of `profiles`, without `collection` and `date`."""
    counts: pl.DataFrame
    """Rows of `profile_counts`, likewise."""


def describe(links: pl.DataFrame, n_phrases: int = 10) -> Profile:
    """Of one collection. `links` have a crawl `url`, which may repeat, and any other columns of LINKS."""
    found = describe_all(Links.of([known_columns(links).with_columns(profile=pl.lit(0, pl.Int32))]), 1, n_phrases)
    tables = {"profiles": found.summary, "profile_counts": found.counts}
    return Profile(*(contract(table).conform(rows).drop("collection", "date") for table, rows in tables.items()))


def describe_all(
    links: Links,
    n_profiles: int,
    n_phrases: int,
    completed: Callable[[pl.DataFrame], pl.DataFrame] = pl.DataFrame.clone,
) -> Profile:
    """The rows are in order of `profile`. `completed` gives pages their whole texts."""
    rows, published = _with_possible_times(links.rows), pl.col("published_at")
    hosts = links.hosts.sort("profile", "n_links", "value", descending=[False, True, False])
    hosts = hosts.filter(pl.int_range(pl.len()).over("profile") < TOP_HOSTS)
    counts = {"host": hosts, "published": _by_day(rows, "published_at")}
    summaries = [
        hosts.group_by("profile").agg(top_hosts="value", n_of_top_hosts=pl.sum("n_links")),
        rows.group_by("profile").agg(
            n_links=pl.len(),
            n_hosted=pl.count("host"),
            n_dated=published.count(),
            first_published_at=published.min(),
            median_published_at=published.median(),
            last_published_at=published.max(),
            median_age_days=AGE.median(),
            **{f"{name}_diversity": diversity(pl.col(name)) for name in ("url", "host", "domain")},
            social_share=pl.mean("is_social"),
            n_looked_up=pl.count("is_archived"),
            archived_share=pl.mean("is_archived"),
            posted_share=pl.mean("is_posted"),
        ),
    ]
    pages = completed(links.pages)
    if pages.height and (pages := pages.filter(pl.col("page_text").str.contains(r"\w"))).height:
        content, of_content = _content(pages.hstack(rows[TIMES][pages["link"]]), n_phrases)
        summaries, counts = summaries + content, counts | of_content
    summary = pl.select(profile=pl.int_range(n_profiles, dtype=pl.Int32))
    for own in summaries:
        summary = summary.join(own, on="profile", how="left", maintain_order="left")
    summary = summary.with_columns(
        *(pl.coalesce(f"^{name}$", 0).alias(name) for name in ("n_links", "n_pages", "n_dated", "n_looked_up")),
        top_hosts_share=pl.col("n_of_top_hosts") / pl.col("n_hosted"),
    )
    shares = pl.concat(
        own.cast(COUNTS).with_columns(
            kind=pl.lit(kind),
            rank=pl.int_range(1, pl.len() + 1).over("profile"),
            share=pl.col("n_links") / summary[TOTALS[kind]].gather(own["profile"]),
        )
        for kind, own in counts.items()
    )
    tables = (summary, shares.sort("profile", "kind", "rank"))
    return Profile(*(table.with_columns(cs.float().round(DIGITS)) for table in tables))


def _with_possible_times(rows: pl.DataFrame) -> pl.DataFrame:
    """Each profile's days are judged apart, but most often all are possible."""
    if with_possible_times(rows) is rows:
        return rows
    return rows.update(
        rows["profile", *TIMES].group_by("profile", maintain_order=True).map_groups(with_possible_times),
        include_nulls=True,
    )


def _content(pages: pl.DataFrame, n_phrases: int) -> tuple[list[pl.DataFrame], dict[str, pl.DataFrame]]:
    """The summaries' columns and the counts that need text."""
    # The sample of pairs for `entity_diversity` must not depend on the order given.
    pages = pages.sort("profile", "url", "collected_at", "published_at", "page_text")
    words, names = terms.TermStore(), terms.TermStore()
    grades, mentions, n_read = [], [], 0
    for texts in terms.in_batches(pages["page_text"]):
        batch, own = terms.words_of(texts), pages.slice(n_read, len(texts))
        words.add(terms.content_terms(batch))
        names.add(terms.names(batch))
        grades.append(reading_grades(batch))
        dates = mentioned_dates(texts, own["published_at"])
        mentions.append(dates.hstack(own["profile", "collected_at"][dates["page"]]))
        n_read += len(texts)
    grade, mentioned = pl.col("grade"), pl.concat(mentions)
    graded = (
        pages.select("profile", grade=pl.concat(grades))
        .group_by("profile", maintain_order=True)
        .agg(
            n_pages=pl.len(),
            reading_grade=grade.median(),
            reading_grade_q1=grade.quantile(0.25, "linear"),
            reading_grade_q3=grade.quantile(0.75, "linear"),
        )
    )
    dated = mentioned.group_by("profile").agg(
        n_mentioned_dates=pl.len(),
        median_mentioned_at=pl.median("mentioned_at"),
        median_mentioned_age_days=days_before_collected("mentioned_at").median(),
    )
    firsts, phrases, diversities = offsets_of(graded["n_pages"].to_numpy()), [], []
    for profile, content, named in zip(graded["profile"], words.take(firsts), names.take(firsts), strict=True):
        phrases += [(profile, *row) for row in top_phrases(content, n_phrases)]
        diversities.append((profile, cosine_diversity(content.counts()), entity_diversity(named.counts())))
    ngrams = pl.DataFrame(phrases, COUNTS, orient="row")
    summaries = [
        graded.join(dated, on="profile", how="left").with_columns(pl.col("n_mentioned_dates").fill_null(0)),
        ngrams.group_by("profile").agg(top_ngrams="value"),
        pl.DataFrame(diversities, DIVERSITIES, orient="row"),
    ]
    return summaries, {"ngram": ngrams, "mentioned": _by_day(mentioned, "mentioned_at")}


def _by_day(rows: pl.DataFrame, time: str) -> pl.DataFrame:
    days = rows.select("profile", value=pl.col(time).dt.date()).drop_nulls().group_by("profile", "value").len("n_links")
    return days.cast(COUNTS).sort("profile", "value")
