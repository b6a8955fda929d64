"""The backfill DAG's first task, without Airflow."""

from groundswell.app.scheduled.topics import compute_request
from groundswell.config import load_settings
from groundswell.stages.pipeline import Request
from groundswell.times import Period


def compute_range(start=None, end=None):
    return compute_request(Request(load_settings(), Period.of(start, end)))
