"""What the report DAG's alert and metric tasks do. Before the first crawl there is no lake to watch."""

from groundswell.config import load_settings
from groundswell.lake import Lake
from groundswell.ops.monitoring.alerts import raise_alerts
from groundswell.ops.monitoring.metrics import write_metrics


def send_alerts() -> list[str]:
    settings = load_settings()
    return raise_alerts(settings)["title"].to_list() if Lake.exists(settings) else []


def save_metrics() -> str | None:
    settings = load_settings()
    return str(write_metrics(settings)) if Lake.exists(settings) else None
