"""The page of each event and each collection. Posts and authors are checked in the store, so deletions show at once."""

from datetime import date
from functools import partial

import polars as pl

from groundswell.lake.posts import AMBIENT
from groundswell.report.activity import Counts, chart
from groundswell.report.inputs import Inputs, PostKey, Row, days_between, post_keys
from groundswell.report.rendering import Renderer, post_text
from groundswell.report.seeds import SeedLists
from groundswell.report.site import Files, Site
from groundswell.report.subjects import Subject, event_path
from groundswell.times import Grid

TYPICAL_POSTS, POSTS_A_WINDOW, TOPICS_SHOWN = 12, 3, 8

Members = list[tuple[int, int, list[str], list[str]]]
"""A collection's steps, each with its number of posts, and the sources and ids of the most noticed."""
POSTS_SHOWN, VOICES_SHOWN = 6, 6
# Reposts and quotes of one text differ at their ends.
COMPARED_CHARACTERS = slice(20, 70)


def write_subjects(site: Site, inputs: Inputs, renderer: Renderer, subjects: list[Subject]) -> None:
    lists = SeedLists(inputs)
    counted = inputs.summary("collection_posts", partial(_members, inputs.grid)).sort("collection", "step")
    members = counted.rows_by_key("collection")
    sizes = event_sizes(inputs).rows_by_key("event_id")
    make = partial(_pages, inputs, renderer, lists)
    for subject in subjects:
        own, name = sizes.get(subject.event["event_id"], []) if subject.event else [], subject.name
        site.part(subject.path, make, subject, own, members.get(name, []), name and lists.stamp(name))


def event_sizes(inputs: Inputs) -> pl.DataFrame:
    """`event_id`, `step`, and the `len` of its posts then."""
    step = inputs.grid.step_of(pl.col("created_at"))
    return inputs.summary("event_posts", lambda posts: posts.group_by("event_id", step=step).len()).sort(
        "event_id", "step"
    )


def _members(grid: Grid, posts: pl.DataFrame) -> pl.DataFrame:
    """Posts fetched on purpose are left out: they would show when we searched, not when people posted."""
    notice = pl.sum_horizontal("replies", "shares", "likes")
    return (
        posts.filter(via=AMBIENT)
        .sort(-notice, "created_at", "id", "source")
        .group_by("collection", step=grid.step_of(pl.col("created_at")))
        .agg(pl.len(), pl.col("source", "id").head(POSTS_A_WINDOW))
    )


def _pages(
    inputs: Inputs,
    renderer: Renderer,
    lists: SeedLists,
    subject: Subject,
    sizes: list[tuple[int, int]],
    members: Members,
    _: object,
) -> Files:
    event, name = subject.event, subject.name
    joined: Counts = {step: count for step, count, _sources, _ids in members}
    # An event's own earlier posts say nothing of what was expected before it happened.
    observed, beside = (dict[int, float](sizes), joined) if sizes else (joined, {})
    activity = chart(inputs.grid, observed, beside, has_mean=not sizes)
    topics = _topics(inputs, [event, *subject.merged]) if event else []
    posts = _event_posts(inputs, event, post_keys(event)) if event else _member_posts(inputs, members)
    seeds = lists.of(name) if name else None
    largest = sorted(topics, key=lambda row: -row["n_posts"])[:TOPICS_SHOWN]
    files: dict[str, str | bytes] = {path: data for path, (_, data) in (seeds.downloads if seeds else {}).items()}
    files |= renderer.page(
        subject.path,
        "subject.html",
        subject=subject,
        chart=activity,
        has_own_posts=bool(sizes),
        topics=sorted(largest, key=lambda row: row["window_start"]),
        posts=_samples(posts),
        story=first_report(inputs, event) if event else None,
        voices=_voices(inputs, name) if name else [],
        profile=next(iter(inputs.rows("profiles", [name]).to_dicts()), None) if name else None,
        seeds=seeds,
    )
    # Alerts and bookmarks may know the subject by another name.
    for part in subject.merged:
        files |= renderer.page(event_path(part["event_id"]), "alias.html", subject=subject, merged=part)
    for path in [*map(event_path, subject.old_ids), *([f"collections/{name}.html"] if event and name else [])]:
        files |= renderer.page(path, "alias.html", subject=subject, merged=None)
    return files


def _topics(inputs: Inputs, events: list[Row]) -> list[Row]:
    """The largest of each window, since a window's topics may share posts."""
    days = days_between(min(event["onset"] for event in events), max(event["last_seen"] for event in events))
    own = inputs.rows("event_topics", days).filter(pl.col("event_id").is_in([event["event_id"] for event in events]))
    own = own.sort("window_start", -pl.col("n_posts"), "rank")
    return own.filter(pl.col("window_start").is_first_distinct()).to_dicts()


def _member_posts(inputs: Inputs, members: Members) -> list[Row]:
    """The most noticed posts of the busiest windows, taking one from each before a second from any."""
    busiest = sorted(members, key=lambda member: -member[1])[:TYPICAL_POSTS]
    chosen = [
        (step, (sources[place], ids[place]))
        for place in range(POSTS_A_WINDOW)
        for step, _, sources, ids in busiest
        if place < len(ids)
    ][:TYPICAL_POSTS]
    starts, stride = [inputs.grid.start_time(step) for step, _ in chosen], inputs.grid.stride
    days = [day for start in starts for day in days_between(start, start + stride - stride.resolution)]
    found = inputs.posts((key for _, key in chosen), days)
    return [found[key] for _, key in chosen if key in found]


def _samples(posts: list[Row]) -> list[Row]:
    """The first few that are not copies of each other, in time order."""
    distinct: list[Row] = []
    for post in posts:
        text = post_text(post).casefold()
        if text and not any((text[COMPARED_CHARACTERS] or text) in post_text(other).casefold() for other in distinct):
            distinct.append(post)
    return sorted(distinct[:POSTS_SHOWN], key=lambda post: post["created_at"])


def _event_posts(inputs: Inputs, event: Row, keys: list[PostKey]) -> list[Row]:
    found = inputs.posts(keys, days_between(event["onset"], event["last_seen"] + inputs.settings.topics.window))
    return [found[key] for key in keys if key in found]


def first_report(inputs: Inputs, event: Row) -> Row | None:
    keys = [(event["first_post_source"], event["first_post_id"])] if event["first_post_id"] else []
    return next(iter(_event_posts(inputs, event, keys)), None)


def _voices(inputs: Inputs, collection: str) -> list[Row]:
    rows = inputs.rows("voices", [collection]).sort("rank").head(VOICES_SHOWN)
    days: list[date] = rows["first_posted_at"].dt.date().drop_nulls().unique().sort().to_list()
    is_wanted = pl.col("author").is_in(rows["author"].implode())
    stored = [inputs.stored_posts(day).filter(is_wanted).select("source", "author").unique() for day in days]
    present = set(pl.concat(stored).collect().iter_rows()) if stored else set()
    return [row for row in rows.to_dicts() if (row["source"], row["author"]) in present]
