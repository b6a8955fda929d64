"""Opens collections on made-up posts, and reads what the stage publishes."""

import random
from datetime import timedelta

import polars as pl
import pytest

from groundswell.config import load_settings
from groundswell.crawl.expand import expand
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.gates import evidence, verdict
from groundswell.lake.posts import PostStore
from groundswell.lake.query.tables import read_table
from groundswell.lake.results import ResultTable, write_slice
from groundswell.lake.streams import Stream
from groundswell.runtime.engines import open_engine
from groundswell.stages.collections import openings
from groundswell.stages.collections.stage import STAGE as COLLECTIONS
from groundswell.times import Period
from support.loopback import quick_net
from support.posts import START, at, frame, post

SYLLABLES = ["ba", "do", "fi", "gu", "ka", "lo", "mi", "nu", "po", "ra", "tu", "vo"]


def prose(seed, n_words=200):
    """Made-up words. Two seeds share few of them."""
    rng = random.Random(seed)
    return " ".join("".join(rng.choices(SYLLABLES, k=4)) + "k" for _ in range(n_words)) + "."


def event(event_id, query, onset=0, last_seen=2, **fields):
    times = {"onset": at(onset), "last_seen": at(last_seen)}
    known = {"event_id": event_id, "label": query.title(), "query": query, "tags": query.split()}
    return known | times | {"state": "rising", "strength": 5.0, "per_week": 1.0, "window_start": at(onset)} | fields


@pytest.fixture(autouse=True)
def quick_gates(monkeypatch):
    """Great Expectations takes most of these tests' time, so it sees only rows that a contract's checks suspect."""
    validate = verdict.validate

    def if_suspect(table, rows, validation):
        if any(evidence(table, rows.select(contract(table).polars_schema.names())).n_suspects.values()):
            validate(table, rows, validation)

    monkeypatch.setattr(verdict, "validate", if_suspect)


class Collecting:
    def __init__(self, folder, overrides=()):
        net = quick_net(retries=0).model_dump(mode="json", exclude_defaults=True)
        self.overrides = {"lake.path": folder / "lake", "net": net} | dict(overrides)
        self.lake = Lake.open(self.settings, create=True)
        self.store = PostStore(self.lake)

    @property
    def settings(self):
        return load_settings(overrides=self.overrides)

    def add(self, posts):
        self.store.upsert(frame(posts))
        return self

    def share(self, *links):
        """A post for each link, in a collection that takes every post."""
        self.add(post(link, n / 100, text=f"look {link}", links=[link]) for n, link in enumerate(links))
        return self if openings.exists(self.lake, "all") else self.open("all")

    def open(self, name, query=None, **options):
        openings.open_by_hand(self.lake, name, query, **options)
        return self

    def publish_events(self, *events, aliases=(), posts=()):
        """`posts` has the ids of each event's posts. An event without any has a collection that finds them by query."""
        stored = {row["id"]: row for row in self.store.scan().collect().to_dicts()}
        events = [each | {"opened_by": "posts"} if each["event_id"] in posts else each for each in events]
        tables = {
            "events": events,
            "event_history": events,
            "event_posts": [
                stored[key] | {"event_id": own, "joined_at": stored[key]["created_at"]}
                for own, keys in dict(posts).items()
                for key in keys
            ],
            "event_aliases": [{"old_id": old, "event_id": new} for old, new in dict(aliases).items()],
        }
        for table, rows in tables.items():
            rows = pl.DataFrame(rows, schema=contract(table).polars_schema)
            results = ResultTable(self.lake, table)
            for path in results.files():
                path.unlink()
            day = pl.col("created_at").dt.truncate("1d") if table == "event_posts" else pl.repeat(START, pl.len())
            for (start,), own in rows.group_by(day):
                write_slice(own, results.file(start))
        return self

    def advance(self, engine="local", start=None, end=None):
        settings = self.settings
        return COLLECTIONS.advance(Stream.open(settings), Period.of(start, end), open_engine(engine, settings))

    def pending(self):
        return [
            (work.reason, work.start, work.end) for work in COLLECTIONS.pending(Stream.open(self.settings), Period())
        ]

    def expand(self):
        return expand(self.settings)

    def let_time_pass(self, table, hours):
        rows = self.table(table).with_columns(pl.col("not_before") - timedelta(hours=hours))
        StoreTable(self.lake, table).upsert(rows)

    def table(self, name):
        return read_table(self.lake, name)

    def members(self):
        return dict(self.table("collection_posts").select("id", "matched_by").iter_rows())

    def candidates(self):
        """The current lists, by URL."""
        rows = self.table("candidates").filter(pl.col("date") == pl.col("date").max().over("collection"))
        return {row["url"]: row for row in rows.to_dicts()}

    def seeds(self):
        return sorted(url for url, row in self.candidates().items() if not row["rejected"])
