"""What each post is worth: whether it is original, how specific it is, and whether a machine seems to have sent it.

The signs are of form and not of vocabulary, so they hold for any kind of event and most languages.
"""

from datetime import timedelta

import polars as pl

from groundswell.stages.voices.method.letters import letters_of
from groundswell.stages.voices.method.numbering import within
from groundswell.text.extract import LINK, MENTION

CHARACTERS_READ = 600
REPOST = r"^\s*(?:RT|MT) @"
N_SIGNS = 5
FULL_SENTENCE_LETTERS = 40
# Shorter texts are alike by chance.
FEWEST_LETTERS_COPIED = 30
MOST_POSTS_AN_HOUR = 30
CLOCK_DRIFT = timedelta(seconds=2)


def signs(posts: pl.DataFrame) -> pl.DataFrame:
    """What each post's own text shows."""
    text = pl.concat_str("title", "text", separator=". ", ignore_nulls=True).str.head(CHARACTERS_READ)
    own = {"has_link": pl.col("links").list.len().fill_null(0) > 0, "is_repost": text.str.contains(REPOST)}
    words = text.str.replace_all(rf"{REPOST}\S*|{LINK}|{MENTION}|#\w+", " ")
    rows = posts.lazy().select("crowd", "voice", words=words, **own).collect()
    return rows.hstack(letters_of(rows["words"])).select(
        "is_repost",
        wording=within("crowd", pl.col("wording")),
        # The same for an author's posts that say the same, perhaps with other numbers.
        template=within("voice", pl.col("template")),
        is_long=pl.col("n_bytes") >= FEWEST_LETTERS_COPIED,
        n_signs=_n_signs(),
    )


def judged(posts: pl.DataFrame) -> pl.DataFrame:
    """Of `posts` in time order, with their `signs`. A post's row depends only on itself and on earlier posts."""
    is_original = posts["wording"].is_first_distinct() & ~posts["is_repost"]
    is_mechanical = ~posts["template"].is_first_distinct() | _has_machine_pace(posts)
    return posts.drop("template", "is_repost").with_columns(is_original=is_original, is_mechanical=is_mechanical)


def _n_signs() -> pl.Expr:
    """Of the five signs of a report."""
    words = pl.col("words")
    return pl.sum_horizontal(
        pl.col("n_bytes") >= FULL_SENTENCE_LETTERS,
        pl.col("wording") != pl.col("template"),  # It has a digit.
        words.str.contains(r'[:|]\s|["“„«「：]'),
        pl.col("has_link"),
        ~words.str.contains(r"[!！\p{Extended_Pictographic}]"),
    ).cast(pl.UInt8)


def _has_machine_pace(posts: pl.DataFrame) -> pl.Series:
    """It comes in a flood, or keeps the beat of its author's last two posts."""
    # Sorting by author once is much quicker than a window for each of a million authors.
    rows = posts.select("voice", pl.col("at").cast(pl.Duration("us"))).with_row_index().sort("voice", "index")

    def since(n_posts: int) -> pl.Expr:
        return pl.when(pl.col("voice").diff(n_posts) == 0).then(pl.col("at").diff(n_posts))

    floods = since(MOST_POSTS_AN_HOUR) < timedelta(hours=1)
    # Times that are given to the day have a beat too.
    ticks = (since(1).diff().abs() <= CLOCK_DRIFT) & since(1).is_between(5 * CLOCK_DRIFT, timedelta(hours=23))
    return rows.select((floods | ticks).fill_null(False).sort_by("index")).to_series()
