"""Raises new alerts, rewrites their feed, and posts those that the webhook has not accepted yet."""

from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

import polars as pl

from groundswell.config import Settings
from groundswell.crawl.loop import run
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.files import replacing
from groundswell.lake.query.tables import open_for_reading
from groundswell.lake.streams import Stream
from groundswell.ops.monitoring.conditions import new_conditions
from groundswell.ops.monitoring.webhook import Alert, post_alerts, webhook_url
from groundswell.text.atom import Entry, atom

FEED_ENTRIES = 100
GIVE_UP_AFTER = timedelta(days=1)


def feed_file(lake: Lake) -> Path:
    return lake.folder("monitoring") / "alerts.atom"


def raise_alerts(settings: Settings, now: datetime | None = None) -> pl.DataFrame:
    """Returns the new rows of `alerts`. They are stored and in the feed even if the webhook then fails."""
    url, lake = webhook_url(settings), open_for_reading(settings)
    table = StoreTable(lake, "alerts")
    with lake.lease("alerting"):
        now = now or datetime.now(UTC)
        earlier = table.scan().collect()
        found = new_conditions(Stream.as_pinned(settings), earlier, now)
        rows = [asdict(each) | {"alert_id": uuid4().hex, "raised_at": now} for each in found]
        fresh = pl.DataFrame(rows, table.contract.polars_schema)
        table.upsert(fresh)
        alerts = pl.concat([earlier, fresh]).sort("raised_at", "since", "kind", "subject")
        _write_feed(lake, alerts.tail(FEED_ENTRIES).reverse(), now)

        def mark_sent(alert: Alert) -> None:
            table.upsert([alert | {"sent_at": now}])

        waiting = alerts.filter(pl.col("sent_at").is_null(), pl.col("raised_at") > now - GIVE_UP_AFTER)
        if url and waiting.height:
            run(post_alerts(settings, lake, url, waiting.to_dicts(), mark_sent))
        return table.scan().join(fresh.lazy(), on="alert_id", how="semi").sort("since", "kind", "subject").collect()


def _write_feed(lake: Lake, newest_first: pl.DataFrame, now: datetime) -> None:
    entries = [
        Entry(row["alert_id"], row["title"], row["raised_at"], row["detail"], "Groundswell")
        for row in newest_first.iter_rows(named=True)
    ]
    updated = entries[0].updated if entries else now
    with replacing(feed_file(lake)) as draft:
        draft.write_bytes(atom(f"alerts/{lake.stream}", f"Groundswell alerts for {lake.stream}", updated, entries))
