"""How many voices a tag's history leads us to expect in a window."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import polars as pl
from scipy import sparse

from groundswell.config.topics import DAY, TopicSettings
from groundswell.stages.topics.method.base import Scene
from groundswell.stages.topics.method.shifts import Floats
from groundswell.times import Ints

LOOK_BACK = 15 * DAY
FEWEST_WINDOWS, MOST_STEPS = 15, 4_320
RECENT_WINDOWS = 3
# A habit is rarely punctual, and clocks change.
HABIT_SLACK = timedelta(hours=1)
# Added to every tag's history, so that one never seen is unlikely but not impossible.
UNSEEN_VOICES = 0.5
# History is laid out as a dense table, a block at a time.
WINDOWS_PER_BLOCK, CELLS_PER_BLOCK = 384, 1_000_000

View = list[range]
"""Some earlier windows, by how many steps back they are."""


@dataclass(frozen=True)
class Expectation:
    """Each array has a value for each tag in each window."""

    usual: Floats
    """The most voices that its long-run, daily or weekly share of posts would give it."""
    recent: Floats
    """The voices that its share of the latest windows would give it."""
    inexperience: Floats
    """The window's share of all the posts in sight: 1 in a stream's first window, then falling towards 0."""


def look_back(settings: TopicSettings) -> int:
    """In steps. It holds a weekly habit twice."""
    return max(min(LOOK_BACK // settings.stride, MOST_STEPS), FEWEST_WINDOWS * settings.span)


def expect(scene: Scene, tags: pl.DataFrame) -> Expectation:
    """`tags` has a `window` and a `key`. Every sum is of whole numbers, so batching cannot change a result."""
    reach, views = look_back(scene.settings), _views(scene.settings)
    window = tags["window"].to_numpy().astype(np.int64)
    first, last = int(window.min()) - reach, int(window.max())
    keys, row = np.unique(tags["key"].to_numpy(), return_inverse=True)
    voices = _voices_in_views(_history(scene, keys, first, last), row, window - first, views)

    sizes = np.zeros(last - first + 1, np.int64)
    known = scene.windows.filter(pl.col("window").is_between(first, last))
    sizes[known["window"].to_numpy() - first] = known["n_posts"].to_numpy()
    posts = _sums(sizes[None], np.arange(reach, len(sizes)), views)
    # Scaling up from fewer posts than the window has would only magnify chance.
    scale = (sizes[reach:] / np.maximum(posts, sizes[reach:]).clip(1))[:, window - first - reach]
    long_run, recent, *habits = voices * scale
    usual = np.max([long_run + UNSEEN_VOICES * scale[0], *habits], axis=0)
    n_posts = sizes[window - first]
    return Expectation(usual, recent, n_posts / (n_posts + posts[0, window - first - reach]))


def _views(settings: TopicSettings) -> list[View]:
    """The long run, the latest windows, then this time of day and of the week, each exact and with slack."""
    reach, span = look_back(settings), settings.span
    views = [[range(span, reach + 1)], [range(span, span * RECENT_WINDOWS + 1)]]
    for period in (DAY, 7 * DAY):
        if period >= settings.window + HABIT_SLACK and not period % settings.stride:
            steps = period // settings.stride
            for slack in sorted({0, HABIT_SLACK // settings.stride}):
                views.append([range(lag - slack, lag + slack + 1) for lag in range(steps, reach - slack + 1, steps)])
    return views


def _history(scene: Scene, keys: np.ndarray, first: int, last: int) -> sparse.csr_array:
    """Voices, as `keys` by the windows from `first` to `last`."""
    rows = pl.LazyFrame({"key": keys}).with_row_index("row")
    counts = scene.tag_history.filter(pl.col("window").is_between(first, last)).join(rows, on="key")
    row, column, voices = counts.select("row", pl.col("window") - first, "voices").cast(pl.Int32).collect()
    entries = (voices.to_numpy(), (row.to_numpy(), column.to_numpy()))
    return sparse.csr_array(entries, shape=(len(keys), last - first + 1))


def _voices_in_views(history: sparse.csr_array, row: Ints, column: Ints, views: list[View]) -> Ints:
    reach = views[0][0][-1]
    rows_per_block = max(CELLS_PER_BLOCK // (reach + WINDOWS_PER_BLOCK), 1)
    block = (column - reach) // WINDOWS_PER_BLOCK * history.shape[0] + row // rows_per_block
    order = np.lexsort((row, block))
    voices = np.empty((len(views), len(row)), np.int64)
    for wanted in np.split(order, np.flatnonzero(np.diff(block[order])) + 1):
        rows, place = np.unique(row[wanted], return_inverse=True)
        start, stop = column[wanted].min() - reach, column[wanted].max() + 1
        cells = place * (stop - start) + column[wanted] - start
        voices[:, wanted] = _sums(history[rows][:, start:stop].toarray(), cells, views)
    return voices


def _sums(counts: Ints, cells: Ints, views: list[View]) -> Ints:
    """For each view, the sum of the counts that lie that far before each of the flattened `cells`."""
    before = np.cumulative_sum(counts.ravel(), dtype=np.int64, include_initial=True)
    sums = np.zeros((len(views), len(cells)), np.int64)
    for total, view in zip(sums, views, strict=True):
        for lags in view:
            total += before[cells - lags[0] + 1] - before[cells - lags[-1]]
    return sums
