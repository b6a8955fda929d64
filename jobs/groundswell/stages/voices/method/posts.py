"""What each post is worth: whether it is original, how specific it is, and whether a machine seems to have sent it.

The signs are of form and not of vocabulary, so they hold for any kind of event and most languages.
"""

from datetime import timedelta

import polars as pl

from groundswell.hashing import stable_hash
from groundswell.text.extract import LINK, MENTION

CHARACTERS_READ = 600
REPOST = r"^\s*(?:RT|MT) @"
FULL_SENTENCE_LETTERS = 40
MOST_POSTS_AN_HOUR = 30
CLOCK_DRIFT = timedelta(seconds=2)


def judged(posts: pl.DataFrame) -> pl.DataFrame:
    """Of `posts` in time order. A post's row depends only on itself and on earlier posts."""
    text = pl.concat_str("title", "text", separator=". ", ignore_nulls=True).str.head(CHARACTERS_READ)
    words, letters = pl.col("words"), pl.col("letters")
    # Streamed, since each step would otherwise hold another copy of all the texts.
    signs = (
        posts.lazy()
        .select("voice", has_link=pl.col("links").list.len().fill_null(0) > 0, text=text)
        .with_columns(
            is_repost=pl.col("text").str.contains(REPOST),
            words=pl.col("text").str.replace_all(rf"{REPOST}\S*|{LINK}|{MENTION}|#\w+", " "),
        )
        .with_columns(letters=words.str.to_lowercase().str.replace_all(r"[\W_]+", ""))
        .with_columns(wording=stable_hash(letters), n_letters=letters.str.len_bytes())
        .select("voice", "wording", "n_letters", "is_repost", specificity=_specificity(), template=_template())
        .collect(engine="streaming")
    )
    repeats = ~pl.struct("voice", "template").is_first_distinct()
    return signs.select(
        "wording",
        "n_letters",
        "specificity",
        is_original=pl.col("wording").is_first_distinct() & ~pl.col("is_repost"),
        is_mechanical=repeats | pl.lit(_has_machine_pace(posts)),
    )


def _specificity() -> pl.Expr:
    """The share of five signs of a report."""
    words = pl.col("words")
    return pl.mean_horizontal(
        pl.col("n_letters") >= FULL_SENTENCE_LETTERS,
        words.str.contains(r"\d"),
        words.str.contains(r'[:|]\s|["“„«「：]'),
        pl.col("has_link"),
        ~words.str.contains(r"[!！\p{Extended_Pictographic}]"),
    )


def _template() -> pl.Expr:
    """The same for posts that say the same, perhaps with other numbers."""
    return stable_hash(pl.col("letters").str.replace_all(r"\d+", ""))


def _has_machine_pace(posts: pl.DataFrame) -> pl.Series:
    """It comes in a flood, or keeps the beat of its author's last two posts."""
    # Sorting by author once is much quicker than a window for each of a million authors.
    rows = posts.select("voice", "created_at").with_row_index().sort("voice", "index")

    def since(n_posts: int) -> pl.Expr:
        return pl.when(pl.col("voice").diff(n_posts) == 0).then(pl.col("created_at").diff(n_posts))

    floods = since(MOST_POSTS_AN_HOUR) < timedelta(hours=1)
    # Times that are given to the day have a beat too.
    ticks = (since(1).diff().abs() <= CLOCK_DRIFT) & since(1).is_between(5 * CLOCK_DRIFT, timedelta(hours=23))
    return rows.select((floods | ticks).fill_null(False).sort_by("index")).to_series()
