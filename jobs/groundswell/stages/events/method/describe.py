"""Says in people's words what an event was when it rose: a label, a query, a place and a first report."""

import numpy as np
import polars as pl

from groundswell.config.tags import TagSettings
from groundswell.hashing import stable_hash
from groundswell.stages.events.method.fillers import fillers
from groundswell.stages.events.method.first_reports import early_reports
from groundswell.stages.events.method.queries import queries
from groundswell.stages.events.method.tracker import Rise
from groundswell.stages.events.method.words import shortened, word_settings, word_uses
from groundswell.stages.topics.method.labels import labels_from
from groundswell.text.places.agreement import agreed_place, is_elsewhere
from groundswell.text.places.mentions import mention_finder
from groundswell.text.tags import spellings, tag_posts

TAGS_SHOWN, POSTS_SHOWN = 10, 10
# What a word is worth beyond its weight in the event's rule. A common word such as "fire" still narrows a search.
LEAST_MERIT = 0.3
# An event's posts vary more than those of an hour's topic, so fewer of them need to have a word of its label.
LABEL_SHARE = 0.15
PARTICULARS = {
    "rise": pl.UInt32,
    **dict.fromkeys(["first_post_id", "first_post_source", "epicentre"], pl.String),
    **dict.fromkeys(["latitude", "longitude"], pl.Float64),
}


def described(rises: list[Rise], cited: pl.DataFrame, posts: pl.DataFrame, settings: TagSettings) -> pl.DataFrame:
    """A row for each `rise`, by its place in the list.

    `cited` gives each `rise` its `source` and `id` pairs, the most fitting first, and says which `is_typical` and which
    `is_early`. `posts` has their content.
    """
    posts = shortened(posts)
    tagged = tag_posts(posts.to_arrow(), word_settings(settings))
    words = word_uses(tagged)
    written = pl.concat_str("title", "text", separator=". ", ignore_nulls=True)
    known = posts.with_row_index("row").select("row", "source", "id", "created_at", "author", written=written)
    cited = cited.join(known.with_columns(text_key=tagged.text_key), on=["source", "id"], maintain_order="left")
    is_original = (pl.col("text_key") == 0) | pl.struct("rise", "text_key", "is_typical").is_first_distinct()
    typical = cited.filter("is_typical", is_original)
    spelt = _spelt(typical, posts, settings)
    merits = _merits(rises, typical.select("rise", "row").join(words, on="row"))
    unwanted = fillers(typical, spelt, merits)
    merits = merits.join(unwanted, on=["rise", "tag"], how="anti", maintain_order="left")
    # A name goes with its first word, as "Three Republican" does.
    spelt = spelt.join(unwanted, left_on=["rise", "head"], right_on=["rise", "tag"], how="anti", maintain_order="left")

    distinct = merits.unique(["rise", "word"], keep="first", maintain_order=True)
    shown = pl.col("tag").filter(pl.col("is_told") | (pl.int_range(pl.len()) == 0)).head(TAGS_SHOWN)
    asked = queries(spelt, merits)
    reports = early_reports(cited, words, merits, asked)
    rows = (
        typical.group_by("rise", maintain_order=True)
        .agg(post_ids=pl.col("id").head(POSTS_SHOWN), post_sources=pl.col("source").head(POSTS_SHOWN))
        .join(distinct.group_by("rise").agg(tags=shown, words="tag"), on="rise", maintain_order="left")
        .join(asked.drop("terms"), on="rise", maintain_order="left")
        .join(_particulars(rises, typical, reports), on="rise", maintain_order="left")
    )
    uses = spelt.join(rows.select("rise").with_row_index("topic"), on="rise", maintain_order="left")
    return rows.with_columns(labels_from(rows["words"], uses, LABEL_SHARE)).drop("words")


def _spelt(typical: pl.DataFrame, posts: pl.DataFrame, settings: TagSettings) -> pl.DataFrame:
    """The `spellings` in each rise's typical posts, in order. A post that shows several rises is read once."""
    rows = typical["row"].unique()
    spelt = spellings(posts[rows].to_arrow(), settings)
    spelt = spelt.with_columns(row=rows.gather(spelt["row"]), head=pl.col("tag").str.extract(r"^\S*", 0))
    return typical.select("rise", "row").join(spelt, on="row", maintain_order="left_right")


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


def _particulars(rises: list[Rise], typical: pl.DataFrame, reports: pl.DataFrame) -> pl.DataFrame:
    """Only news has a place. The first report is the oldest of the `reports` that is not from somewhere else."""
    texts = typical.group_by("rise").agg(texts=pl.col("written").drop_nulls())
    is_news = pl.col("rise").is_in([number for number, rise in enumerate(rises) if rise.kind == "news"])
    reports = reports.filter(is_news | pl.col("rise").is_first_distinct())
    early = reports.group_by("rise").agg("id", "source", pl.col("written").fill_null(""))
    of_news = pl.concat(posts.filter(is_news)["written"] for posts in (typical, reports)).drop_nulls().unique()
    mentions, rows = mention_finder(of_news.to_list()), []
    for rise, own, ids, sources, written in texts.join(early, on="rise", how="left").iter_rows():
        place = agreed_place([mentions(text) for text in own]) if rises[rise].kind == "news" else None
        fitting = (at for at, text in enumerate(written or []) if not (place and is_elsewhere(mentions(text), place)))
        first = (None, None) if (at := next(fitting, None)) is None else (ids[at], sources[at])
        rows.append((rise, *first, *((place.name, place.latitude, place.longitude) if place else [None] * 3)))
    return pl.DataFrame(rows, PARTICULARS, orient="row")
