"""enBlogue's measures: correlation, its prediction from earlier windows, and the shift away from that prediction."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.config.topics import TopicSettings
from groundswell.times import Ints

Floats = NDArray[np.float64]
ABSENT = -1
# An odd multiplier, so that a pair's key depends on which tag comes first.
PAIR_KEY_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
INITIAL = (
    pl.col("tag").str.pad_end(4, " ").cast(pl.Binary).bin.head(4).bin.reinterpret(dtype=pl.UInt32, endianness="big")
)


def correlate(pairs: pl.DataFrame, tags: pl.DataFrame, windows: pl.DataFrame) -> pl.DataFrame:
    """Gives counted pairs their `window`, `key`, `correlation` and `popularity`.

    `initial` is in the order of the first tag's text, so a share of the pairs can quickly find its own earlier rows.
    """
    a, b, both = (pairs[name].to_numpy() for name in ("a", "b", "n_both"))
    n, key, window = (tags[name].to_numpy() for name in ("n", "key", "window"))
    n_posts = posts_in(window, windows)[a]
    return pairs.with_columns(
        window=window[a],
        initial=tags.select(INITIAL).to_series().gather(a),
        key=key[a] * PAIR_KEY_MULTIPLIER + key[b],
        correlation=both / (n[a] + n[b] - both) * both / n_posts,
        popularity=popularity(both, n_posts),
    )


def posts_in(window: Ints, windows: pl.DataFrame) -> Ints:
    n_posts: Ints = windows["n_posts"].to_numpy()[np.searchsorted(windows["window"].to_numpy(), window)]
    return n_posts


def popularity(n: Ints, n_posts: Ints) -> Floats:
    """Kept below 1, since scores divide by its logarithm."""
    return np.minimum(n / n_posts, n_posts / (n_posts + 1))


def earlier_rows(rows: pl.DataFrame, history: int) -> NDArray[np.int32]:
    """`[i, r]` is the row with the `key` of row r in the `window` i steps before it, or ABSENT."""
    # Keys are spread over 64 bits, so after adding the window only one key's rows lie close together.
    slot = rows["key"].to_numpy() + rows["window"].to_numpy().astype(np.uint64)
    order = np.argsort(slot).astype(np.int32)
    slot = slot[order]
    earlier = np.full((history + 1, rows.height), ABSENT, np.int32)
    earlier[0] = np.arange(rows.height)
    later = np.flatnonzero(np.diff(slot) <= history) + 1
    for back in range(1, history + 1):
        later = later[later >= back]
        gap = slot[later] - slot[later - back]
        later, gap = later[gap <= history], gap[gap <= history]
        earlier[gap, order[later]] = order[later - back]
    return earlier


def predict(values: Floats, earlier: NDArray[np.int32], alpha: float) -> Floats:
    or_zero, predicted = np.append(values, 0.0), np.zeros(len(values))
    for steps in range(1, len(earlier)):
        predicted += alpha * (1 - alpha) ** (steps - 1) * or_zero[earlier[steps]]
    return predicted


def relative_error(values: Floats, predicted: Floats) -> Floats:
    return np.maximum(0, (values - predicted) / values)


def faded_shifts(shift: Floats, earlier: NDArray[np.int32], decay: float, ahead: int = 0) -> Floats:
    """`[i, r]` is what the shift in `earlier[i, r]` is still worth, `ahead` steps after row r's window."""
    ages = np.arange(ahead, len(earlier))
    faded: Floats = np.append(shift, 0.0)[earlier[: len(ages)]] * np.exp(-decay * ages)[:, None]
    return faded


def measure(pairs: pl.DataFrame, settings: TopicSettings) -> pl.DataFrame:
    """Adds `predicted`, `shift` and `score`, which are right for rows with twice `history` windows before them."""
    earlier = earlier_rows(pairs, settings.history)
    correlation = pairs["correlation"].to_numpy()
    predicted = predict(correlation, earlier, settings.alpha)
    shift = relative_error(correlation, predicted) / -np.log(pairs["popularity"].to_numpy())
    score = faded_shifts(shift, earlier, settings.decay).max(axis=0)
    return pairs.with_columns(predicted=predicted, shift=shift, score=score)
