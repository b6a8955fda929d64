"""Posts alerts to the operator's webhook. Its URL is a secret, so no message shows it."""

import html
import json
import os
from collections.abc import Callable
from typing import Any

import ada_url

from groundswell.config import Settings
from groundswell.errors import GroundswellError, SettingsError
from groundswell.lake import Lake
from groundswell.net import Client, FetchError, Request
from groundswell.text.urls.web import web_url

Alert = dict[str, Any]


def webhook_url(settings: Settings) -> str | None:
    given = os.environ.get(settings.alerts.webhook_env, "").strip()
    if given and not web_url(given):
        raise SettingsError(f"${settings.alerts.webhook_env} is not an http or https URL.")
    return given or None


async def post_alerts(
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
