"""Chooses the few words that find an event's posts. They also name its collection."""

import re
from collections import Counter
from itertools import chain

import polars as pl

# The share of the posts found so far that a query's first, second and third term must keep.
COVERAGE = (0.0, 0.4, 0.6)
# A word that is nearly always part of one name brings the rest of that name, and loses few posts by it.
NAME_SHARE = 0.75
# A source's own tags can hold what a search engine would obey.
OPERATORS = re.compile(r'["():|*]|(?<!\S)[-+]+|(?<= )(?:or|not)(?= )')
SCHEMA = pl.Schema({"rise": pl.UInt32(), "query": pl.String(), "terms": pl.List(pl.String)})


def queries(spelt: pl.DataFrame, merits: pl.DataFrame) -> pl.DataFrame:
    """Each rise's `query`, and the tags that are its `terms`."""
    spelt = spelt.join(merits, on=["rise", "tag"], how="semi", maintain_order="left")
    spelt = spelt.with_columns(is_hashtag=pl.col("spelling").str.starts_with("#"))
    is_hashtag = pl.col("is_hashtag")
    uses = spelt.with_columns(is_word=~is_hashtag & pl.col("place").is_not_null())
    habits = uses.group_by("rise", "tag").agg(is_coined=is_hashtag.any() & ~pl.col("is_word").any())
    words = (
        merits.join(habits, on=["rise", "tag"], maintain_order="left")
        .join(_partners(spelt), on=["rise", "tag"], how="left", maintain_order="left")
        .group_by("rise")
        .agg("tag", "merit", "is_coined", "partners")
    )
    posts = spelt.unique(["rise", "row", "tag"], keep="first", maintain_order=True)
    posts = posts.group_by("rise", "row", maintain_order=True).agg("tag")
    rows = []
    for rise, tags, worths, is_coined, partners, own in words.join(
        posts.group_by("rise").agg(own="tag"), on="rise"
    ).rows():
        coined = {tag for tag, is_so in zip(tags, is_coined, strict=True) if is_so}
        terms = _chosen(dict(zip(tags, worths, strict=True)), dict(zip(tags, partners, strict=True)), coined, own)
        query = " ".join(terms)
        rows.append((rise, " ".join(OPERATORS.sub(" ", query).split()) or query, terms))
    return pl.DataFrame(rows, SCHEMA, orient="row")


def _partners(spelt: pl.DataFrame) -> pl.DataFrame:
    """For hong, kong. Titles have many capitals, but not the same neighbours."""
    capitals = spelt.filter(pl.col("spelling").str.contains(r"^\p{Lu}")).select("rise", "row", "place", "tag")
    neighbours = pl.concat(
        capitals.with_columns(pl.col("place") + step).rename({"tag": "partners"}) for step in (-1, 1)
    )
    n_uses = spelt.filter(~pl.col("is_hashtag")).group_by("rise", "tag").agg(n_uses=pl.len())
    pairs = capitals.join(neighbours, on=["rise", "row", "place"]).group_by("rise", "tag", "partners").len()
    return (
        pairs.join(n_uses, on=["rise", "tag"])
        .filter(pl.col("len") > 1, pl.col("len") >= NAME_SHARE * pl.col("n_uses"))
        .group_by("rise", "tag")
        .agg(pl.col("partners").sort())
    )


def _chosen(
    merits: dict[str, float], partners: dict[str, list[str] | None], coined: set[str], posts: list[list[str]]
) -> list[str]:
    """About three words that many of the posts have together, since a search wants them all, in a post's order."""
    words = list[str]()
    for coverage in COVERAGE:
        having = Counter(chain.from_iterable(posts))
        fewest = max(1, coverage * len(posts))
        enough = [tag for tag in merits if tag not in words and having.get(tag, 0) >= fewest]
        if not enough:
            break
        best = max(enough, key=lambda tag: having[tag] * merits[tag])
        for tag in (best, *(partners[best] or [])):
            if tag not in words and (with_it := [tags for tags in posts if tag in tags]):
                words, posts = [*words, tag], with_it
        # A hashtag that is never written as a word was coined for the occasion, and needs nothing to narrow it.
        if len(words) >= len(COVERAGE) or (words == [best] and best in coined):
            break
    orders = Counter(tuple(sorted(words, key=tags.index)) for tags in posts)
    return list(orders.most_common(1)[0][0])
