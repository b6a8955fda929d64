"""Keeps within a time budget by the policies of the paper's section 5.1.

Posts are imagined to arrive evenly over the time allowed for them. The backlog is those that would be waiting.
While the allowance stays the same, time in hand is kept, so that one pause does not cost posts.
"""

from collections.abc import Callable
from time import perf_counter

from groundswell.config.stories import Overload
from groundswell.stages.stories.method.saved import Rules

BACKLOG_LIMIT = 100
NEARLY_FULL = 0.9
POSTS_PER_CHECK = 20
STEP = 0.95
# Beyond this a setting is under a tenth of itself and does more harm than dropping posts.
MOST_STEPS = 45
ADJUSTED = {"all": ("age", "threshold", "terms"), "drop": ()}


class Pace:
    def __init__(self, policy: Overload, clock: Callable[[], float] = perf_counter) -> None:
        self.clock = clock
        self._adjusted = ADJUSTED.get(policy, (policy,))
        self._steps = 0
        self._backlog = 0.0
        self._seconds_per_post = 0.0

    @property
    def is_hurried(self) -> bool:
        return self._steps > 0

    def lowered(self, rules: Rules, oldest_age: int) -> Rules:
        """An age limit shrinks from the age of the oldest story, since cutting more than that would save nothing."""
        share = dict.fromkeys(ADJUSTED["all"], 1.0)
        for turn, name in enumerate(self._adjusted):
            share[name] = STEP ** len(range(turn, self._steps, len(self._adjusted)))
        return rules._replace(
            max_age=rules.max_age if share["age"] == 1 else int(min(rules.max_age, oldest_age) * share["age"]),
            threshold=rules.threshold * share["threshold"],
            filter_terms=max(1, round(rules.filter_terms * share["terms"])),
        )

    def record(self, n_posts: int, seconds: float, seconds_per_post: float) -> None:
        if seconds_per_post != self._seconds_per_post:
            self._backlog, self._seconds_per_post = max(0.0, self._backlog), seconds_per_post
        self._backlog += seconds / seconds_per_post - n_posts
        if self._backlog >= NEARLY_FULL * BACKLOG_LIMIT:
            self._steps = min(self._steps + 1, MOST_STEPS * len(self._adjusted))
        elif self._backlog < BACKLOG_LIMIT / 2:
            self._steps = max(self._steps - 1, 0)

    def shed(self, n_waiting: int) -> int:
        """How many of the next posts to drop."""
        if self._steps < MOST_STEPS * len(self._adjusted):
            return 0
        n_dropped = min(n_waiting, max(0, int(self._backlog - BACKLOG_LIMIT)))
        self._backlog -= n_dropped
        return n_dropped
