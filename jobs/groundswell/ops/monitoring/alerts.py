"""Raises new alerts, rewrites their feed, and posts those that the webhook has not accepted yet."""

import html
import json
import os
from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import uuid4

import ada_url
import polars as pl

from groundswell.config import Settings
from groundswell.crawl.loop import run
from groundswell.errors import GroundswellError, SettingsError
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.files import write_whole
from groundswell.lake.query.tables import open_for_reading
from groundswell.lake.streams import Stream
from groundswell.net import Client, FetchError, Request
from groundswell.ops.monitoring.conditions import new_conditions
from groundswell.paths import LakePath
from groundswell.text.atom import Entry, atom
from groundswell.text.urls.web import web_url

FEED_ENTRIES = 100
GIVE_UP_AFTER = timedelta(days=1)
Alert = dict[str, Any]


def feed_file(lake: Lake) -> LakePath:
    return lake.folder("monitoring") / "alerts.atom"


def raise_alerts(settings: Settings, now: datetime | None = None) -> pl.DataFrame:
    """Returns the new rows of `alerts`. They are stored and in the feed even if the webhook then fails."""
    url, lake = _webhook_url(settings), open_for_reading(settings)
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
            run(_post(settings, lake, url, waiting.to_dicts(), mark_sent))
        return table.scan().join(fresh.lazy(), on="alert_id", how="semi").sort("since", "kind", "subject").collect()


def _write_feed(lake: Lake, newest_first: pl.DataFrame, now: datetime) -> None:
    entries = [
        Entry(row["alert_id"], row["title"], row["raised_at"], row["detail"], "Groundswell")
        for row in newest_first.iter_rows(named=True)
    ]
    updated = entries[0].updated if entries else now
    write_whole(
        feed_file(lake), atom(f"alerts/{lake.stream}", f"Groundswell alerts for {lake.stream}", updated, entries)
    )


def _webhook_url(settings: Settings) -> str | None:
    """It is a secret, so no message shows it."""
    given = os.environ.get(settings.alerts.webhook_env, "").strip()
    if given and not web_url(given):
        raise SettingsError(f"${settings.alerts.webhook_env} is not an http or https URL.")
    return given or None


async def _post(
    settings: Settings, lake: Lake, url: str, alerts: list[Alert], accepted: Callable[[Alert], None]
) -> None:
    """In order, stopping at the first that fails."""
    # The operator named this host, so it may be private. A redirect would turn the POST into a GET and lose the alert.
    # A retry after a lost answer would send it twice at once; the next run tries again.
    net = settings.net.model_copy(
        update={"allow_hosts": (ada_url.URL(url).hostname,), "max_redirects": 0, "retries": 0}
    )
    async with Client(net, lake) as client:
        for alert in alerts:
            headers = {"Content-Type": "application/json", "Idempotency-Key": alert["alert_id"]}
            try:
                answer = await client.fetch(
                    Request(url, method="POST", data=_body(alert, lake.stream), headers=headers)
                )
                answer.raise_for_status()
            except FetchError as error:
                raise GroundswellError(f"The webhook failed: {error.reason}. The next run tries again.") from None
            accepted(alert)


def _body(alert: Alert, stream: str) -> bytes:
    """Chat services show `text`, in which `<!channel>` or `@channel` would call everyone."""
    text = html.escape(f"{alert['title']}\n{alert['detail']}", quote=False).replace("@", "@\u200b")
    fields = {name: alert[name] for name in ("alert_id", "kind", "subject", "title", "detail")}
    times = {name: alert[name].isoformat() for name in ("since", "raised_at")}
    return json.dumps({"text": text, "stream": stream, **fields, **times}).encode()
