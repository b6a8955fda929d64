"""A Mastodon server with a follow graph and a rate limit, and a lake that tracks its authors."""

import re
import time
from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import polars as pl

from groundswell.crawl import crawl
from groundswell.crawl.tracking import flow
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.results import ResultTable, write_slice
from groundswell.times import midnight
from support import services_records as records
from support.collecting import Collecting
from support.loopback import Reply
from support.services import Mastodon


def named(name):
    return f"{name}@home.example"


def bare(authors):
    return [author.partition("@")[0] for author in authors]


class Network(Mastodon):
    def __init__(self):
        super().__init__()
        self.follows, self.hiding, self.statuses_for = set(), set(), {}
        """`statuses_for` has the HTTP status with which an author's requests fail."""
        self.allowance = None
        """Requests left of 20 in the next hour, if there is a limit."""

    @property
    def options(self):
        return {"server": self.url()}

    def say(self, author, text, hours_ago=None):
        [item] = self.publish(author=author, text=text)
        item.at = time.time() - 3600 * (hours_ago or 0)
        return item

    def record(self, item):
        links = re.findall(r"http\S+", item.text)
        return super().record(item) | {"card": {"url": links[0]} if links else None}

    def asked(self):
        """What was asked for about each author, in order."""
        about = defaultdict(list)
        for seen in self.seen:
            if author := self._author(seen):
                about[author].append(seen.path.rpartition("/")[2])
        return dict(about)

    def answer(self, seen):
        if self.allowance is None:
            return self._about(seen)
        self.allowance -= 1
        reset = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
        limits = {"X-RateLimit-Limit": 20, "X-RateLimit-Remaining": max(self.allowance, 0), "X-RateLimit-Reset": reset}
        return replace(self._about(seen) if self.allowance >= 0 else Reply({}, 429), headers=limits)

    def _about(self, seen):
        author, asked = self._author(seen), seen.path.rpartition("/")[2]
        if author in self.statuses_for:
            return Reply({"error": "No"}, self.statuses_for[author])
        if asked == "lookup":
            return Reply(self._profile(author))
        if asked not in ("followers", "following"):
            return super().answer(seen)
        pairs = self.follows if asked == "following" else {pair[::-1] for pair in self.follows}
        listed, start = sorted(other for own, other in pairs if own == author), int(seen.query.get("max_id", 0))
        link = {"Link": f'<{self.url(seen.path)}?max_id={start + 80}>; rel="next"'} if listed[start + 80 :] else {}
        return Reply(list(map(self._profile, listed[start : start + 80])), headers=link)

    def _profile(self, name):
        return records.account(name, name not in self.opted_out) | {"hide_collections": name in self.hiding}

    def _author(self, seen):
        found = re.match(r"/api/v1/accounts/(\w+)", seen.path)
        return found and seen.query.get("acct", found[1]).partition("@")[0]


class Following(Collecting):
    """Polls the service once, into a collection about a flood."""

    def __init__(self, folder, service, query="flood", **limits):
        source = {"type": service.type, **service.options, "lookback": "1d"}
        sources = {"crawl": {"sources": {"it": source}, "recheck_pages": 0}, "collections.max_posts": 0}
        super().__init__(folder, sources)
        self.service = service
        self.limit(**limits)
        crawl(self.settings)
        self.open("flood", query).advance()

    def limit(self, **limits):
        self.overrides |= {f"tracking.{name}": value for name, value in limits.items()}
        return self

    def fetch(self):
        self.service.seen.clear()
        return flow.fetch_authors(self.settings)

    def track(self, *ranking):
        """With `voices` ranking these authors."""
        day = datetime.now(UTC).date()
        rows = pl.DataFrame({"author": list(map(named, ranking))}, {"author": pl.String}).with_row_index("rank", 1)
        rows = rows.with_columns(collection=pl.lit("flood"), source=pl.lit("mastodon"), date=midnight(day), score=1)
        write_slice(contract("voices").conform(rows), ResultTable(self.lake, "voices").partition(day, "flood"))
        self.service.seen.clear()
        return flow.track(self.settings)

    def edges(self):
        rows = self.table("follows")
        return set(zip(bare(rows["follower"]), bare(rows["followee"]), strict=True))

    def wait(self, hours):
        rows = self.table("author_lookups")
        times = pl.col("tried_at", "not_before", "read_until")
        StoreTable(self.lake, "author_lookups").upsert(rows.with_columns(times - timedelta(hours=hours)))
