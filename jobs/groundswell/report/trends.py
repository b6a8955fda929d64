"""How many posts had a tag in each of the windows up to a topic's own."""

from collections import defaultdict
from datetime import date, timedelta
from functools import lru_cache

import numpy as np
import polars as pl

from groundswell.lake.posts import AMBIENT
from groundswell.report.inputs import Inputs, days_between, read_file
from groundswell.report.windows import COMPUTED, Window
from groundswell.text.tags import columns_needed, tag_posts
from groundswell.times import midnight

TREND_WINDOWS = 24
MOST_TAGGED_AN_HOUR = 2_000
HOUR = timedelta(hours=1)


class Trends:
    """Small windows are tagged afresh. Large ones are left to `pairs`, which then has nearly every tag of a topic."""

    def __init__(self, inputs: Inputs, days: dict[date, list[Window]]) -> None:
        self._inputs, grid = inputs, inputs.grid
        most = MOST_TAGGED_AN_HOUR * min(1, inputs.settings.topics.window / HOUR)
        windows = (window for own in days.values() for window in own if window.state in COMPUTED)
        self._is_small = {window.step: window.n_posts <= most for window in windows}
        self._small_steps = {step + n for step in self._is_small if self._is_small[step] for n in range(grid.span)}
        self._tagged = lru_cache(3 + ((TREND_WINDOWS + grid.span) * grid.stride).days)(self._tag)

    def reach(self, windows: list[Window]) -> list[tuple[int, bool]]:
        """The computed steps that these windows' lines cover, and whether each is small."""
        steps = range(windows[0].step - TREND_WINDOWS + 1, windows[-1].step + 1)
        return [(step, self._is_small[step]) for step in steps if step in self._is_small]

    def lines(self, reach: list[tuple[int, bool]], topics: list[tuple[str, int]]) -> list[list[int | None]]:
        """For each tag and step. A window that was not computed is None."""
        tags, grid = list({tag for tag, _ in topics}), self._inputs.grid
        small, large = ({step for step, is_small in reach if is_small == wanted} for wanted in (True, False))
        counts: dict[tuple[str, int], int] = defaultdict(int)
        for day in self._days({step + n for step in small for n in range(grid.span)}):
            self._inputs.files("posts", day)
            for step, tag, n_posts in self._tagged(day).filter(pl.col("tag").is_in(tags)).iter_rows():
                for window in small.intersection(range(step - grid.span + 1, step + 1)):
                    counts[tag, window] += n_posts
        for day in self._days(large):
            counts |= {(tag, step): n_posts for step, tag, n_posts in self._paired(day, tags) if step in large}
        known = small | large

        def line(tag: str, last: int) -> list[int | None]:
            steps = range(last - TREND_WINDOWS + 1, last + 1)
            return [counts.get((tag, step), 0) if step in known else None for step in steps]

        # A line that ends in 0 would be wrong for a tag that is merely in no pair.
        return [line(tag, last) if last in small or (tag, last) in counts else [] for tag, last in topics]

    def _days(self, steps: set[int]) -> list[date]:
        start_time = self._inputs.grid.start_time
        return days_between(start_time(min(steps)), start_time(max(steps) + 1) - timedelta.resolution) if steps else []

    def _tag(self, day: date) -> pl.DataFrame:
        settings, step = self._inputs.settings.tags, self._inputs.grid.step_of(pl.col("created_at"))
        first, last = (self._inputs.grid.step_at(midnight(day + timedelta(days=n))) for n in (0, 1))
        steps = list(self._small_steps.intersection(range(first, last + 1)))
        posts = self._inputs.stored_posts(day).filter(step.is_in(steps), via=AMBIENT)
        rows = posts.select(*columns_needed(settings), step=step).collect()
        tagged = tag_posts(rows.drop("step").to_arrow(), settings)
        uses = pl.DataFrame({"step": np.repeat(rows["step"].to_numpy(), np.diff(tagged.offsets)), "code": tagged.codes})
        counted = uses.group_by("step", "code").len()
        return counted.select("step", tagged.vocabulary.gather(counted["code"]).alias("tag"), "len")

    def _paired(self, day: date, tags: list[str]) -> list[tuple[int, str, int]]:
        step, rows = self._inputs.grid.step_of(pl.col("window_start")), []
        for path in self._inputs.files("pairs", day):
            pairs = read_file("pairs", path, ["window_start", "tag_a", "tag_b", "n_a", "n_b"])
            for tag, n_posts in (("tag_a", "n_a"), ("tag_b", "n_b")):
                rows += pairs.filter(pl.col(tag).is_in(tags)).select(step, tag, n_posts).unique().rows()
        return rows
