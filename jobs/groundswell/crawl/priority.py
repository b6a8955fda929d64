"""The order in which a source's lanes are polled, which decides what is left out when time runs short."""

from datetime import datetime

from groundswell.crawl.batch_writer import Lane
from groundswell.lake import Lake
from groundswell.stages.stories.leads import source_ranks
from groundswell.times import EPOCH


def most_urgent_first(lanes: list[Lane], lake: Lake, now: datetime) -> list[Lane]:
    """By how far each is behind, times its outlet's score against the mean. Leaders go first, and no lane starves."""
    ranks = source_ranks(lake)
    weights = dict(zip(ranks["source"], ranks["score"] * ranks.height, strict=True))
    return sorted(
        lanes, key=lambda lane: ((lane.complete_until or EPOCH) - now).total_seconds() * weights.get(lane.outlet, 1.0)
    )
