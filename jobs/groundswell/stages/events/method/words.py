"""Posts as events see them: hashes of their words, authors, texts, sources and links."""

from enum import IntEnum
from functools import cache

import numpy as np
import polars as pl
import pyarrow as pa
from anyascii import anyascii
from numpy.typing import NDArray

from groundswell.config.tags import TagSettings
from groundswell.hashing import stable_hash
from groundswell.stages.events.method.calendar import calendar_words
from groundswell.stages.events.method.harm import HARM
from groundswell.text.tags import Tagged, tag_posts
from groundswell.text.tags.arrays import Flags, Ints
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
OWN_KEY = stable_hash(pl.concat_str("source", "id", separator="\n"))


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
    return pl.select(stable_hash(pl.lit(stems(tags)))).to_series()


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
    rows, words, roles = _with_roles(tagged, posts)
    offsets = rows.searchsorted(np.arange(posts.height + 1))
    harmed = rows[pl.Series(words).is_in(_harm_keys().implode()).to_numpy() & (roles != Role.PART.value)]
    page = pl.col("links").list.first().str.extract(r"^\w+://(?:www\.)?([^?#]*)")
    return posts.select(
        pl.col("step").cast(pl.Int64),
        source=stable_hash(pl.col("source")),
        author=stable_hash(pl.col("author")).fill_null(OWN_KEY),
        text=pl.lit(pl.Series(tagged.text_key)).replace(0, None).fill_null(OWN_KEY),
        link=stable_hash(page).fill_null(0),
        tells_of_harm=np.bincount(harmed, minlength=posts.height) > 0,
        is_figures=WRITTEN.str.count_matches(FIGURE).fill_null(0) >= FIGURES_IN_A_TABLE,
        tags_strangers=WRITTEN.str.contains(TAGGING).fill_null(False),
        words=pl.Series(pa.LargeListArray.from_arrays(offsets, words)),
        roles=pl.Series(pa.LargeListArray.from_arrays(offsets, roles)),
    )


def _with_roles(tagged: Tagged, posts: pl.DataFrame) -> tuple[Ints, NDArray[np.uint64], Ints]:
    """The row, word and role, once for each word of a post, in that order."""
    tags, tag = tagged.vocabulary, pl.col("tag")
    rows = np.repeat(np.arange(posts.height), np.diff(tagged.offsets))
    uses, codes = pl.Series(rows * len(tags) + tagged.codes), tags.to_frame("tag").with_row_index("code")

    def among(found: pl.DataFrame) -> Flags:
        pairs = found.join(codes, on="tag").select(pl.col("row").cast(int) * len(tags) + pl.col("code"))
        return uses.is_in(pairs.to_series().implode()).to_numpy()

    # Outlets sign their headlines, as in "... - ABC News".
    signed = posts.select(tag=pl.col("author").str.to_lowercase().str.extract_all(r"\w+")).with_row_index("row")
    is_kept = ~among(signed.explode("tag")) & ~tags.is_in(_calendar().implode()).to_numpy()[tagged.codes]
    marked = posts.select(tag=WRITTEN.str.extract_all(MARKED)).with_row_index("row").explode("tag").drop_nulls()
    marked = marked.with_columns(is_hashtag=tag.str.starts_with("#"), tag=fold_all(marked["tag"].str.strip_prefix("#")))
    is_hashtag, is_name = among(marked.filter("is_hashtag")) & is_kept, among(marked.filter(~pl.col("is_hashtag")))
    is_compound = is_hashtag & (tags.str.len_chars() > LONGEST_SIMPLE_HASHTAG).to_numpy()[tagged.codes]
    # A post that also has a long hashtag's letters as a name has both words.
    is_stemmed = is_kept & (~is_compound | is_name)
    roles = np.where(is_hashtag & ~is_compound, Role.HASHTAG, np.where(is_name, Role.NAME, Role.WORD))
    long, places = np.unique(tagged.codes[is_compound], return_inverse=True)
    whole = tags.gather(long)
    ends = [whole.str.head(5), whole.str.head(6), *(whole.str.tail(size) for size in range(5, 10))]
    keys = pl.concat([word_keys(pl.concat([tags, *ends])), pl.select(stable_hash(pl.lit(whole))).to_series()])
    words, numbers = np.unique(keys.to_numpy(), return_inverse=True)
    *parts, wholes = numbers[len(tags) :].reshape(len(ends) + 1, len(long))[:, places]
    found = [
        (rows[is_stemmed], numbers[tagged.codes[is_stemmed]], roles[is_stemmed]),
        (rows[is_compound], wholes, Role.HASHTAG),
        *((rows[is_compound], own, Role.PART) for own in parts),
    ]
    every = np.sort(np.concatenate([(row * len(words) + word) * len(Role) + role for row, word, role in found]))
    pairs, roles = np.divmod(every[np.diff(every // len(Role), prepend=-1) > 0], len(Role))
    return pairs // len(words), words[pairs % len(words)], roles.astype(np.uint8)


@cache
def _calendar() -> pl.Series:
    return fold_all(pl.Series(calendar_words()))


@cache
def _harm_keys() -> pl.Series:
    return word_keys(fold_all(pl.Series(" ".join(HARM.values()).split())))
