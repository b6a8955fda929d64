"""The same erasure, compaction and expiry in a lake on S3."""

from datetime import UTC, datetime, timedelta

import pytest

from groundswell.config import load_settings
from groundswell.crawl import rebuild
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.seal import read_seal
from groundswell.ops.maintenance import forget, maintain
from groundswell.stages import pipeline
from groundswell.stages.collections.openings import open_by_hand
from support.collecting import quick_gates  # noqa: F401
from support.disk import holding
from support.services import Mastodon
from support.services_crawling import crawl_values, poll, quick_gate, secrets, stored, texts  # noqa: F401

pytestmark = pytest.mark.usefixtures("secrets", "quick_gate")


def test_an_author_is_forgotten_and_posts_expire(s3):
    with Mastodon() as service:
        own = {"lake.path": s3.new_url(), "maintain.keep_posts_for": "20d"}
        source = {"type": service.type, **service.options, "lookback": "1d"}
        settings = load_settings(overrides=crawl_values({"it": source}, recheck_pages=0) | own)
        for fields in ({}, {"author": "zqauthor", "text": "zqsecret"}, {}):
            (item,) = service.publish(1, **fields)
            # Events wait for a window to end, and posts that a stage still needs do not expire.
            item.at -= timedelta(hours=2).total_seconds()
            poll(settings)
    lake = Lake.open(settings)
    open_by_hand(lake, "all", None)
    pipeline.run(pipeline.Request(settings, only=["collections"]), say=lambda _: None)
    assert {name.split("/")[0] for name in holding(lake.root, "zqsecret")["zqsecret"]} >= {"store", "tables", "warc"}

    assert not forget(settings, "zqauthor@home.example").errors
    assert holding(lake.root, "zqauthor", "zqsecret") == {"zqauthor": set(), "zqsecret": set()}
    assert not maintain(settings, at_once=True).errors
    assert len(StoreTable(lake, "posts").files()) == len(list(lake.root.glob("store/posts/stream=*/**/*.parquet")))

    assert not maintain(settings, at_once=True, now=datetime.now(UTC) + timedelta(days=22)).errors
    assert stored(settings).is_empty()
    assert read_seal(lake)
    rebuild(settings)
    assert texts(stored(settings)) == ["post 1 #flood", "post 3 #flood"]
