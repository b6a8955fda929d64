"""The posts and authors on a subject's page. Each is checked against the store, so a deletion shows at once."""

from datetime import date

import polars as pl

from groundswell.report.inputs import Inputs, PostKey, Row, days_between
from groundswell.report.rendering import post_text

POSTS_SHOWN, VOICES_SHOWN = 6, 6
# Reposts and quotes of one text differ at their ends.
COMPARED_CHARACTERS = slice(20, 70)


def samples(posts: list[Row]) -> list[Row]:
    """The first few that are not copies of each other, in time order."""
    distinct: list[Row] = []
    for post in posts:
        text = post_text(post).casefold()
        if text and not any((text[COMPARED_CHARACTERS] or text) in post_text(other).casefold() for other in distinct):
            distinct.append(post)
    return sorted(distinct[:POSTS_SHOWN], key=lambda post: post["created_at"])


def event_posts(inputs: Inputs, event: Row, keys: list[PostKey]) -> list[Row]:
    found = inputs.posts(keys, days_between(event["onset"], event["last_seen"] + inputs.settings.topics.window))
    return [found[key] for key in keys if key in found]


def first_report(inputs: Inputs, event: Row) -> Row | None:
    keys = [(event["first_post_source"], event["first_post_id"])] if event["first_post_id"] else []
    return next(iter(event_posts(inputs, event, keys)), None)


def voices(inputs: Inputs, collection: str) -> list[Row]:
    rows = inputs.rows("voices", [collection]).sort("rank").head(VOICES_SHOWN)
    days: list[date] = rows["first_posted_at"].dt.date().drop_nulls().unique().sort().to_list()
    is_wanted = pl.col("author").is_in(rows["author"].implode())
    stored = [inputs.stored_posts(day).filter(is_wanted).select("source", "author").unique() for day in days]
    present = set(pl.concat(stored).collect().iter_rows()) if stored else set()
    return [row for row in rows.to_dicts() if (row["source"], row["author"]) in present]
