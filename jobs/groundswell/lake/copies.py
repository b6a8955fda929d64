"""Tells which posts repeat another: the same post from another kind of file, and retweets."""

from collections.abc import Iterator

import polars as pl

from groundswell.lake.forgotten import Forgotten
from groundswell.lake.versions import KEY
from groundswell.text.urls.owners import owners

NO_SOURCE, TWITTER = "file", "twitter"
_LONG_NUMBER = r"^[0-9]{10,}$"
HAS_UNIQUE_ID = pl.col("id").str.contains(rf"{_LONG_NUMBER}|^(?:at|https?)://|^t[13]_")
"""Such an id means one post, whatever a file gives as its source."""
_NAMES_TWITTER = pl.col("source").str.contains(r"^(?i:twitter|x)(?:\.com)?$")
IS_TWEET = (
    _NAMES_TWITTER
    | pl.col("url").str.contains(r"^https?://(?:\w+\.)?(?:twitter|x)\.com/").fill_null(False)
    | ((pl.col("source") == NO_SOURCE) & pl.col("id").str.contains(_LONG_NUMBER))
)
HOME = pl.when(HAS_UNIQUE_ID).then(pl.lit("")).when(IS_TWEET).then(pl.lit(TWITTER)).otherwise("source").alias("home")
"""With its id, the same for every copy of a post."""

_OWNER = pl.Struct({"source": pl.String, "author": pl.String})
_NAME = r"(\w+(?:@[\w.-]+\w)?)"
# A retweet, a modified tweet, and how Twitter's apps once quoted. Any of them may follow a comment.
_CREDIT = rf"""(?:\b[RM]T:? ?|^\W*(?i:rt):? ?)@{_NAME}|(?:\b(?i:rt) |["“])@{_NAME}:"""
# This may also address someone, so it marks a copy only if their own words follow.
_ATTRIBUTED = rf"(?s)@{_NAME}: (.+)"
# A retweet's text may be cut short, but not before this many characters.
_OPENING_CHARS = 100


def matching(posts: pl.LazyFrame, keys: pl.LazyFrame) -> pl.LazyFrame:
    """Each post that one of the keys means, with the keys' further columns."""
    meant = keys.with_columns(url=pl.lit(None, pl.String)).with_columns(HOME).drop("source", "url")
    # Most ids are not among them, and need no closer look.
    return posts.join(meant, on="id").filter(pl.col("home") == HOME).drop("home")


def repeating(posts: pl.LazyFrame, keys: pl.DataFrame) -> pl.DataFrame:
    """These rows once for each copy or retweet of their post, with its key in place of theirs."""
    same = matching(posts.select(*KEY, "url", "author", "text"), keys.lazy()).collect(engine="streaming")
    reposts = posts.drop_nulls("repost_of").select("source", "url", own="id", id="repost_of")
    found = [same.lazy(), matching(reposts, keys.lazy()).with_columns(id="own")]
    if same["author"].count():
        parts = pl.col("text").str.extract_groups(_ATTRIBUTED).struct.rename_fields(["author", "text"])
        unlinked = posts.filter(pl.col("repost_of").is_null(), pl.col("text").str.contains(_ATTRIBUTED))
        opening = [pl.col("author").str.to_lowercase(), pl.col("text").str.head(_OPENING_CHARS)]
        originals = same.lazy().drop(KEY).with_columns(opening)
        found += [
            unlinked.select(*KEY, parts.struct.unnest()).with_columns(opening).join(originals, ["author", "text"])
        ]
    return pl.concat(each.select(keys.columns) for each in found).collect(engine="streaming")


def by_forgotten(posts: pl.LazyFrame, forgotten: Forgotten) -> pl.DataFrame:
    """The keys of the posts that have a forgotten author's words, each with that author's `digest`."""
    found = [pl.DataFrame(schema=dict.fromkeys([*KEY, "digest"], pl.String))]
    for credited in _credited(posts):
        authors = credited.select("author").unique().collect(engine="streaming")["author"]
        if (named := forgotten.matching(authors)["author"]).is_empty():
            continue
        rows = credited.filter(pl.col("author").is_in(named.implode())).collect(engine="streaming")
        for sources in (rows["source"], rows["other_source"]):
            digests = forgotten.digests(rows["author"], sources, rows["created_at"])
            found.append(rows.select(*KEY, digest=digests).drop_nulls())
    return pl.concat(found).unique(KEY)


def _credited(posts: pl.LazyFrame) -> Iterator[pl.LazyFrame]:
    """The posts with their author, with the one that their address names, and with each one whom they copy."""
    columns, twitter = [*KEY, "created_at"], pl.lit(TWITTER)
    yield posts.select(*columns, "author", other_source=pl.when(IS_TWEET).then(twitter).otherwise("source"))
    told = pl.coalesce("url", "id").map_batches(lambda each: owners(each).to_struct(), _OWNER, is_elementwise=True)
    unsigned = posts.filter(pl.col("author").is_null(), pl.coalesce("url", "id").str.contains("://", literal=True))
    yield unsigned.select(*columns, told.struct.rename_fields(["other_source", "author"]).struct.unnest())
    credits = pl.col("text").str.extract_all(_CREDIT)
    copying = posts.filter(pl.col("text").str.contains(_CREDIT)).select(*columns, author=credits).explode("author")
    name = pl.col("author").str.extract(rf"@{_NAME}:?$").str.strip_suffix("@twitter.com")
    yield copying.with_columns(name, other_source=twitter)
