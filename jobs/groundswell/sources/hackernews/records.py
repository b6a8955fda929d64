"""Hacker News stories and comments, as Algolia's search gives them."""

import html

import msgspec

from groundswell.sources.records.documents import Lines, Object, harvest_nested
from groundswell.sources.records.harvest import Basket, Count, Harvest, Post
from groundswell.sources.records.markup import text_and_links, web_links

SOURCE = "hackernews"


class _Hit(msgspec.Struct):
    id: str = msgspec.field(name="objectID")
    created_at_i: Count
    title: str | None = None
    story_text: str | None = None
    comment_text: str | None = None
    url: str | None = None
    author: str | None = None
    parent_id: int | None = None
    points: Count | None = None
    num_comments: Count | None = None


def harvest(lines: Lines) -> Harvest:
    return harvest_nested(lines, lambda node: "objectID" in node, _take)


def _take(record: Object, basket: Basket) -> None:
    hit = msgspec.convert(record, _Hit)
    text, links = text_and_links(hit.comment_text or hit.story_text or "")
    post = Post(
        source=SOURCE,
        id=hit.id,
        # With the time first, handles sort so that a run of them is a short span to ask for.
        handle=f"{hit.created_at_i}:{hit.id}",
        created_at=float(hit.created_at_i),
        title=html.unescape(hit.title) if hit.title else None,
        text=text,
        author=hit.author,
        url=f"https://news.ycombinator.com/item?id={hit.id}",
        links=web_links([hit.url, *links]),
        reply_to=None if hit.parent_id is None else str(hit.parent_id),
        replies=hit.num_comments,
        likes=hit.points,
    )
    basket.add(post)
