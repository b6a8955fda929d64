"""What the report DAG's task does."""

from groundswell.config import load_settings
from groundswell.lake import Lake
from groundswell.report import write_report


def refresh_report() -> str:
    settings = load_settings()
    return write_report(settings).describe() if Lake.exists(settings) else "There is no lake yet."
