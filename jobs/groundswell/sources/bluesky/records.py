"""Bluesky's post record, and the views in which the API shows it."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import msgspec
import polars as pl
import pyarrow as pa

from groundswell.sources.records.documents import Lines, Object, Part, harvest_nested
from groundswell.sources.records.harvest import NO_TEXT, OPTED_OUT, TIME, Basket, Count, Harvest, seconds, table_of

SOURCE = "bluesky"
POST, PROFILE = "app.bsky.feed.post", "app.bsky.actor.profile"
OPT_OUT = "!no-unauthenticated"
HIDING_LABELS = (OPT_OUT, "!takedown", "!suspend", "!hide")
EARLIEST_CLAIM = datetime(2000, 1, 1, tzinfo=UTC)
MICROSECONDS = 1_000_000

_STRINGS = pa.list_(pa.string())
ROW = {
    **dict.fromkeys(("line", "seen_us"), pa.int64()),
    **dict.fromkeys(("author", "rkey", "claimed", "title", "text", "reply_to", "language"), pa.string()),
    **dict.fromkeys(("tags", "links", "mentions"), _STRINGS),
}
_COUNTS = dict.fromkeys(("replies", "shares", "likes"), pa.int64())
Row = tuple[Any, ...]
Strings = tuple[str, ...]


class _Target(Part):
    """A facet's feature, a link card or the post that is answered."""

    uri: str | None = None
    tag: str | None = None
    did: str | None = None
    title: str | None = None


class _Facet(Part):
    features: tuple[_Target, ...] = ()


class _Reply(Part):
    parent: _Target


class _Embed(Part):
    external: _Target | None = None
    media: "_Embed | None" = None


class Record(Part):
    text: str = ""
    claimed: str | None = msgspec.field(name="createdAt", default=None)
    langs: tuple[str, ...] | None = None
    tags: tuple[str, ...] | None = None
    facets: tuple[_Facet, ...] | None = None
    reply: _Reply | None = None
    embed: _Embed | None = None
    labels: Any = None


class _View(Part, rename="camel"):
    uri: str
    indexed_at: str
    record: Record
    reply_count: Count | None = None
    repost_count: Count | None = None
    like_count: Count | None = None


def harvest(lines: Lines) -> Harvest:
    """The posts in answers of the API, such as a search, a thread or an author's feed."""
    rows: list[Row] = []

    def take(node: Object, basket: Basket) -> None:
        if "post" in node:  # A feed's item, whose `reply` only repeats other posts, or a thread's node.
            nested = [node.get("parent"), node["post"], *(node.get("replies") or ())]
            is_repost = str((node.get("reason") or {}).get("$type")).endswith("reasonRepost")
            basket.take(
                (part for part in nested if isinstance(part, dict) and _holds_view(part) and not is_repost), take
            )
        elif is_withheld(node):
            basket.skipped[OPTED_OUT] += 1
            if is_withheld(author := node.get("author") or {}):
                basket.remove_author(
                    SOURCE, str(author["did"]), datetime.fromtimestamp(seconds(node["indexedAt"]), UTC)
                )
        else:
            view = msgspec.convert(node, _View)
            did, _, rkey = view.uri.removeprefix("at://").split("/")
            row = row_of(basket.line, round(seconds(view.indexed_at) * MICROSECONDS), did, rkey, view.record)
            rows.append((*row, view.reply_count, view.repost_count, view.like_count))

    rest = harvest_nested(lines, _holds_view, take)
    return with_posts(rest, table_of(rows, ROW | _COUNTS))


def is_withheld(node: Object) -> bool:
    """True for a profile or a post that is hidden from people who are not signed in."""
    labels = [holder.get("labels") for holder in (node, node.get("author")) if isinstance(holder, dict)]
    given = [label for listed in labels if isinstance(listed, list) for label in listed if isinstance(label, dict)]
    return any(label.get("val") in HIDING_LABELS and not label.get("neg") for label in given)


def with_audiences(events: Harvest, audiences: Mapping[str, list[int | None]]) -> Harvest:
    """Adds each author's follower and followee counts, which neither events nor views have."""
    schema = {"author": pl.String, "author_followers": pl.Int64, "author_following": pl.Int64}
    counts = pl.DataFrame([(did, *pair) for did, pair in audiences.items()], schema, orient="row", strict=False)
    return replace(events, posts=events.posts.join(counts, on="author", how="left", maintain_order="left"))


def _holds_view(node: Object) -> bool:
    return isinstance(node.get("post"), dict) or ("indexedAt" in node and f"/{POST}/" in str(node.get("uri")))


def row_of(line: int, seen_us: int, did: str, rkey: str, record: Record) -> Row:
    """Links come from the facets, because the text shows them cut short."""
    embed = record.embed
    card = embed and (embed.external or (embed.media and embed.media.external))
    # Empty, not null: null would have links and mentions guessed from the text.
    links: Strings = (card.uri,) if card and card.uri else ()
    mentions: Strings = ()
    tags: Strings = record.tags or ()
    if record.facets:
        links, tags, mentions = _with_facets(record.facets, links, tags)
    title = card.title or None if card and not record.text else None
    reply_to, language = record.reply and record.reply.parent.uri, record.langs[0] if record.langs else None
    return (
        line,
        seen_us,
        did,
        rkey,
        record.claimed,
        title,
        record.text or None,
        reply_to,
        language,
        tags or None,
        links,
        mentions,
    )


def _with_facets(
    facets: tuple[_Facet, ...], other_links: Strings, other_tags: Strings
) -> tuple[Strings, Strings, Strings]:
    links, tags, mentions = [], [], []
    for facet in facets:
        for feature in facet.features:
            if feature.uri:
                links.append(feature.uri)
            elif feature.tag:
                tags.append(feature.tag)
            elif feature.did:
                mentions.append(feature.did)
    return (
        tuple(dict.fromkeys((*links, *other_links))) if links else other_links,
        tuple(dict.fromkeys((*tags, *other_tags))) if tags else other_tags,
        tuple(dict.fromkeys(mentions)) if mentions else (),
    )


def with_posts(rest: Harvest, rows: pl.DataFrame) -> Harvest:
    claimed = pl.col("claimed").str.to_datetime("%+", time_unit="us", time_zone="UTC", strict=False, cache=False)
    posts = (
        rows.lazy()
        .filter(pl.any_horizontal(pl.col("title", "text", "tags").is_not_null()))
        .with_columns(claimed)
        .with_columns(
            source=pl.lit(SOURCE),
            id=pl.concat_str(pl.lit("at://"), "author", pl.lit(f"/{POST}/"), "rkey"),
            url=pl.concat_str(pl.lit("https://bsky.app/profile/"), "author", pl.lit("/post/"), "rkey"),
            # Importers backdate on purpose, so only a claim that is in the future or absurd is overruled.
            created_at=pl.min_horizontal(
                pl.when(pl.col("claimed") >= EARLIEST_CLAIM).then("claimed"), pl.col("seen_us").cast(TIME)
            ),
        )
        .drop("seen_us", "rkey", "claimed")
        .collect()
    )
    rest.skipped[NO_TEXT] += rows.height - posts.height
    return replace(rest, posts=posts)
