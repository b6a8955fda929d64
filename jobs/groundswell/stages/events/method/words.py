"""Posts as events see them: hashes of their words, authors, texts, sources and links."""

from enum import IntEnum
from functools import cache

import numpy as np
import polars as pl
import pyarrow as pa
from anyascii import anyascii

from groundswell.config.tags import TagSettings
from groundswell.hashing import stable_hash
from groundswell.stages.events.method.calendar import calendar_words
from groundswell.stages.events.method.harm import HARM
from groundswell.text.tags import Tagged, tag_posts
from groundswell.text.tags.folding import fold_all, plain

COLUMNS = ["source", "id", "title", "text", "tags", "language", "author", "links"]
POSTS = pl.Schema(
    {
        "step": pl.Int64(),
        **dict.fromkeys(["source", "author", "text", "link"], pl.UInt64()),
        **dict.fromkeys(["tells_of_harm", "is_figures", "tags_strangers"], pl.Boolean()),
        "words": pl.List(pl.UInt64),
        "roles": pl.List(pl.UInt8),
    }
)
# An article says what happened in its title and first sentence. The rest shares words with others by chance.
CHARACTERS_READ = 280
# Cutting words short is a stemmer that suits any language, and posts seldom say which theirs is.
STEM_LETTERS = 6
# A longer hashtag is several words run together.
LONGEST_SIMPLE_HASHTAG = 9
# A hashtag, or a word with a capital. Shorter ones are often abbreviations.
MARKED = r"#\w+|\b\p{Lu}\p{Ll}{4,}"
# Prices, scores and forecasts have this many numbers at their start. A report has a toll and a date.
FIGURE, FIGURES_IN_A_TABLE = r"(?:^|\s)[-+($€£]?\d", 4
# Two accounts named in a row after the text. A reply or a repost names them at its start.
TAGGING = r"(?:^|\s)[^@\s]\S*\s+@\w+\s+@\w"
WRITTEN = pl.concat_str("title", "text", separator=" ", ignore_nulls=True)


class Role(IntEnum):
    """How a post has a word. The first that applies counts."""

    HASHTAG = 0
    NAME = 1
    WORD = 2
    PART = 3
    """An end of a long hashtag, as boston is of #prayforboston. It has no vote."""


def stems(tags: pl.Series) -> pl.Series:
    """Louvre and Louvren have one stem, and so have Boston and Бостоне."""
    bare = plain(tags)
    foreign = bare.str.contains(r"[\p{Cyrillic}\p{Greek}]").arg_true()
    bare = bare.clone().scatter(foreign, [anyascii(tag).lower() for tag in bare.gather(foreign)])
    return bare.str.replace(r"(\w{3})s$", "$1").str.head(STEM_LETTERS)


def word_keys(tags: pl.Series) -> pl.Series:
    distinct = tags.unique()
    return tags.replace_strict(distinct, pl.select(stable_hash(pl.lit(stems(distinct)))).to_series()).cast(pl.UInt64)


def tells_of_harm(word: pl.Expr) -> pl.Expr:
    return word.is_in(_harm_keys().implode())


def shortened(posts: pl.DataFrame) -> pl.DataFrame:
    return posts.with_columns(pl.col("text").str.head(CHARACTERS_READ))


def word_settings(settings: TagSettings) -> TagSettings:
    """A name of two words would agree with each of them, so entities are left out where words are counted."""
    if "word" not in settings.kinds:
        return settings
    return settings.model_copy(update={"kinds": tuple(kind for kind in settings.kinds if kind != "entity")})


def word_uses(tagged: Tagged) -> pl.DataFrame:
    """Each `tag` of each post, with its `word` and the post's `row`."""
    uses = pl.DataFrame({"tag": tagged.vocabulary, "word": word_keys(tagged.vocabulary)})[tagged.codes]
    sizes = np.diff(tagged.offsets)
    return uses.with_columns(row=np.repeat(np.arange(len(sizes), dtype=np.uint32), sizes))


def hashed(posts: pl.DataFrame, settings: TagSettings) -> pl.DataFrame:
    """`POSTS`, from posts with `COLUMNS` and a `step`. An unknown author or text is the post's own."""
    posts = shortened(posts)
    tagged = tag_posts(posts.to_arrow(), word_settings(settings))
    uses = word_uses(tagged).filter(~pl.col("tag").is_in(_calendar().implode()))
    uses = _with_roles(uses.join(_signatures(posts), on=["row", "tag"], how="anti"), posts)
    offsets = np.searchsorted(uses["row"].to_numpy(), np.arange(posts.height + 1))
    harmed = uses.filter(tells_of_harm(pl.col("word")), pl.col("role") != Role.PART)["row"]
    own = stable_hash(pl.concat_str("source", "id", separator="\n"))
    page = pl.col("links").list.first().str.extract(r"^\w+://(?:www\.)?([^?#]*)")
    return posts.select(
        pl.col("step").cast(pl.Int64),
        source=stable_hash(pl.col("source")),
        author=stable_hash(pl.col("author")).fill_null(own),
        text=pl.lit(pl.Series(tagged.text_key)).replace(0, None).fill_null(own),
        link=stable_hash(page).fill_null(0),
        tells_of_harm=pl.int_range(pl.len(), dtype=pl.UInt32).is_in(harmed.implode()),
        is_figures=WRITTEN.str.count_matches(FIGURE).fill_null(0) >= FIGURES_IN_A_TABLE,
        tags_strangers=WRITTEN.str.contains(TAGGING).fill_null(False),
        words=pl.Series(pa.LargeListArray.from_arrays(offsets, uses["word"].to_numpy())),
        roles=pl.Series(pa.LargeListArray.from_arrays(offsets, uses["role"].to_numpy())),
    )


def _signatures(posts: pl.DataFrame) -> pl.DataFrame:
    """The words of each post's author. Outlets sign their headlines, as in "... - ABC News"."""
    words = pl.col("author").str.to_lowercase().str.extract_all(r"\w+")
    return posts.select(tag=words).with_row_index("row").explode("tag")


def _with_roles(uses: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """`row`, `word` and `role`, once for each word of a post, in that order."""
    tag, role = pl.col("tag"), pl.col("role")
    marked = posts.select(tag=WRITTEN.str.extract_all(MARKED)).with_row_index("row").explode("tag").drop_nulls()
    marked = marked.with_columns(
        role=pl.when(tag.str.starts_with("#")).then(Role.HASHTAG.value).otherwise(Role.NAME.value),
        tag=fold_all(marked["tag"].str.strip_prefix("#")),
    )
    uses = uses.join(marked, on=["row", "tag"], how="left").with_columns(role.fill_null(Role.WORD.value))
    is_compound = (role == Role.HASHTAG) & (tag.str.len_chars() > LONGEST_SIMPLE_HASHTAG)
    ends = [tag.str.head(5), tag.str.head(6), *(tag.str.tail(size) for size in range(5, 10))]
    parts = uses.filter(is_compound).select("row", tag=pl.concat_list(ends)).explode("tag").drop_nulls()
    every = pl.concat(
        [
            uses.select("row", role, word=pl.when(is_compound).then(stable_hash(tag)).otherwise("word")),
            parts.select("row", role=Role.PART.value, word=word_keys(parts["tag"])),
        ],
        how="vertical_relaxed",
    )
    return every.group_by("row", "word").agg(role.min().cast(pl.UInt8)).sort("row", "word")


@cache
def _calendar() -> pl.Series:
    return fold_all(pl.Series(calendar_words()))


@cache
def _harm_keys() -> pl.Series:
    return word_keys(fold_all(pl.Series(" ".join(HARM.values()).split())))
