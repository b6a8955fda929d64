"""Source ranks decide which feeds a short crawl reaches."""

from datetime import UTC, datetime, timedelta

import polars as pl

from groundswell.crawl.batch_writer import Lane
from groundswell.crawl.polling import most_urgent_first
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.sources.feed.client import Feeds
from groundswell.stages.pipeline import Request, run
from support.loopback import Loopback, Reply
from support.services_crawling import crawl_settings, poll
from support.stories import QUAKE


def feed(outlet, minutes_ago):
    published = (datetime.now(UTC) - timedelta(minutes=minutes_ago)).isoformat()
    item = f"<item><guid>1</guid><title>{QUAKE}</title><pubDate>{published}</pubDate></item>"
    return Reply(f"<rss><channel><link>https://{outlet}/</link>{item}</channel></rss>".encode())


def test_the_feed_of_the_outlet_that_others_follow_is_polled_first(monkeypatch):
    monkeypatch.setattr(Feeds, "parallel_lanes", 1)
    paths = ["/echo", "/wire"]
    with Loopback() as server:
        server.on("/echo", feed("echo.example", 5))
        server.on("/wire", feed("wire.example", 20))
        settings = crawl_settings({"type": "feed", "urls": list(map(server.url, paths))})
        poll(settings)
        run(Request(settings, only=["stories"]), say=len)
        lake, now = Lake.open(settings), datetime.now(UTC)
        cursors = StoreTable(lake, "cursors")
        cursors.upsert(cursors.scan().collect().with_columns(complete_until=pl.lit(now - timedelta(hours=1))))
        poll(settings)
        assert [seen.path for seen in server.seen if seen.path in paths] == ["/echo", "/wire", "/wire", "/echo"]

    waiting = [("wire.example", 1), ("echo.example", 5)]
    lanes = [Lane(name, complete_until=now - timedelta(hours=hours), outlet=name) for name, hours in waiting]
    assert most_urgent_first(lanes, lake, now) == lanes[::-1]
