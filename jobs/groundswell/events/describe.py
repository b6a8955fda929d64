"""Says in people's words what an event was when it rose: a label, a query, a place and a first report."""

import re
from collections import Counter

import numpy as np
import polars as pl

from groundswell.config.tags import TagSettings
from groundswell.events.tracker import Rise
from groundswell.events.words import shortened, tells_of_harm, word_keys, word_settings
from groundswell.hashing import stable_hash
from groundswell.places import place_named
from groundswell.tags import tag_posts
from groundswell.topics.labels import label_topics

TAGS_SHOWN, POSTS_SHOWN = 10, 10
# The share of the posts found so far that a query's first, second and third word must keep.
QUERY_COVERAGE = (0.0, 0.4, 0.6)
# What a word is worth beyond its weight in the event's rule. A common word such as "fire" still narrows a search.
LEAST_MERIT = 0.3
# A first report is at least this share as typical as the middle one of the typical posts.
FIRST_LIKENESS = 0.5
# If this share of the typical posts tell of harm, a post that does not is from before it happened.
HARM_SHARE = 1 / 3
# A source's own tags can hold what a search engine would obey.
OPERATORS = re.compile(r'["():|*]|(?<!\S)[-+]+|(?<= )(?:or|not)(?= )')


def described(rises: list[Rise], cited: pl.DataFrame, posts: pl.DataFrame, settings: TagSettings) -> pl.DataFrame:
    """A row for each `rise`, by its place in the list.

    `cited` gives each `rise` its `source` and `id` pairs, the most fitting first, and says which `is_typical` and which
    `is_early`. `posts` has their content.
    """
    posts = shortened(posts)
    tagged = tag_posts(posts.to_arrow(), word_settings(settings))
    words = pl.DataFrame({"tag": tagged.vocabulary, "word": word_keys(tagged.vocabulary)})[tagged.codes]
    words = words.with_columns(row=np.repeat(np.arange(posts.height, dtype=np.uint32), np.diff(tagged.offsets)))
    written = pl.concat_str("title", "text", separator=". ", ignore_nulls=True)
    known = posts.with_row_index("row").select("row", "source", "id", "created_at", "author", written=written)
    cited = cited.join(known.with_columns(text_key=tagged.text_key), on=["source", "id"], maintain_order="left")
    is_original = (pl.col("text_key") == 0) | pl.struct("rise", "text_key", "is_typical").is_first_distinct()
    typical = cited.filter("is_typical", is_original)
    uses = typical.select("rise", "row").join(words, on="row")
    merits = _merits(rises, uses)

    tags = merits.filter(pl.col("is_told") | pl.col("rise").is_first_distinct()).unique(
        ["rise", "word"], keep="first", maintain_order=True
    )
    worth = merits.group_by("rise").agg(words="tag", merits="merit")
    own_tags = uses.group_by("rise", "row").agg(own=pl.col("tag"))
    rows = (
        typical.join(own_tags, on=["rise", "row"], maintain_order="left")
        .group_by("rise", maintain_order=True)
        .agg(
            "row",
            "own",
            "written",
            post_ids=pl.col("id").head(POSTS_SHOWN),
            post_sources=pl.col("source").head(POSTS_SHOWN),
        )
        .join(tags.group_by("rise").agg(tags=pl.col("tag").head(TAGS_SHOWN)), on="rise", maintain_order="left")
        .join(worth, on="rise", maintain_order="left")
    )
    sampled = rows.select("row").with_row_index("topic").explode("row")
    labels = label_topics(rows["words"], sampled["topic"], posts[sampled["row"]].to_arrow(), settings)
    particulars = [_particulars(row, rises[row["rise"]].kind == "news") for row in rows.iter_rows(named=True)]
    schema = {"query": pl.String, "epicentre": pl.String, "latitude": pl.Float64, "longitude": pl.Float64}
    return (
        rows.select("rise", "tags", "post_ids", "post_sources", labels)
        .hstack(pl.DataFrame(particulars, schema, orient="row"))
        .join(_first_reports(cited, words, merits), on="rise", how="left")
    )


def _merits(rises: list[Rise], uses: pl.DataFrame) -> pl.DataFrame:
    """Each `tag` of each rise's typical posts, best first, with its `word`, its `merit`, and the posts `n` with it."""
    stories = [rise.story for rise in rises]
    weights = pl.DataFrame(
        {
            "rise": np.repeat(np.arange(len(rises), dtype=np.uint32), [len(story.keys) for story in stories]),
            "word": np.concatenate([story.keys for story in stories]),
            "weight": np.concatenate([story.weights + story.is_lead / 2 for story in stories]),
        }
    )
    # A long hashtag is known by all its letters.
    whole = weights.rename({"word": "whole", "weight": "of_whole"})
    weight, n = pl.max_horizontal("weight", "of_whole"), pl.col("n")
    return (
        uses.group_by("rise", "tag", "word")
        .agg(n=pl.len())
        .with_columns(whole=stable_hash(pl.col("tag")))
        .join(weights, on=["rise", "word"], how="left")
        .join(whole, on=["rise", "whole"], how="left")
        .filter((n > 1) | weight.is_not_null())
        .select(
            "rise", "tag", "word", n, merit=weight.fill_null(0) + LEAST_MERIT, is_told=weight.is_not_null() & (n > 1)
        )
        .sort("rise", -(n * pl.col("merit")).round(6), "tag")
    )


def _particulars(row: dict[str, list], is_news: bool) -> tuple[object, ...]:  # type: ignore[type-arg]
    query = _query(dict(zip(row["words"], row["merits"], strict=True)), row["own"], row["written"])
    place = place_named(list(filter(None, row["written"])), row["tags"][:3]) if is_news else None
    return (query, place.name, place.latitude, place.longitude) if place else (query, None, None, None)


def _query(merits: dict[str, float], tags_of_posts: list[list[str]], texts: list[str]) -> str:
    """Up to three words that many of the posts have together, since a search wants them all."""
    posts, words = list(zip(tags_of_posts, (text.casefold() for text in texts), strict=True)), list[str]()
    for coverage in QUERY_COVERAGE:
        having = Counter(tag for tags, _ in posts for tag in tags)
        enough = [tag for tag in merits if tag not in words and having[tag] >= max(1, coverage * len(posts))]
        if not enough:
            break
        tag = max(enough, key=lambda tag: having[tag] * merits[tag])
        words, posts = [*words, tag], [post for post in posts if tag in post[0]]
        # A hashtag that is never written as a word was coined for the occasion, and needs nothing to narrow it.
        if words == [tag] and all(0 < text.count(f"#{tag}") == text.count(tag) for _, text in posts):
            break
    query = " ".join(sorted(words, key=posts[0][1].find))
    return " ".join(OPERATORS.sub(" ", query).split()) or query


def _first_reports(cited: pl.DataFrame, words: pl.DataFrame, merits: pl.DataFrame) -> pl.DataFrame:
    """The earliest post that reads like the typical ones. A rise has no row if none of its early posts does."""
    worth = merits.group_by("rise", "word").agg(worth=(pl.col("n") * pl.col("merit")).sum())
    stems = words.select("row", "word").unique()
    likeness = (
        cited.select("rise", "row")
        .join(stems, on="row")
        .join(worth, on=["rise", "word"], how="left")
        .group_by("rise", "row")
        .agg(
            likeness=pl.col("worth").round(4).sum().round(4),
            n_shared=pl.col("worth").count(),
            has_harm=tells_of_harm(pl.col("word")).any(),
        )
    )
    alike, has_harm, is_typical = pl.col("likeness"), pl.col("has_harm"), pl.col("is_typical")
    return (
        cited.join(likeness, on=["rise", "row"])
        .filter(
            "is_early",
            pl.col("n_shared") > 1,
            alike >= FIRST_LIKENESS * alike.filter(is_typical).median().over("rise"),
            has_harm | (has_harm.filter(is_typical).mean().over("rise") < HARM_SHARE),
        )
        .sort("created_at", "id", "source")
        .group_by("rise")
        .agg(first_post_id=pl.col("id").first(), first_post_source=pl.col("source").first())
    )
