"""TwitterMonitor (Mathioudakis and Koudas, 2010), as the enBlogue paper restates it: groups of single bursty tags."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from groundswell.stages.topics.method.base import Method, Reach, Scene, Topic
from groundswell.stages.topics.method.counting import apart_by_window
from groundswell.stages.topics.method.shifts import earlier_rows, popularity, posts_in, predict, relative_error


def find_topics(scene: Scene) -> Iterator[Topic]:
    bursty = _bursty_tags(scene)
    if bursty.is_empty():
        return
    rows = bursty["row"].to_numpy()
    carriers = scene.incidence.carriers_of(rows)
    links = apart_by_window(carriers, bursty["window"].to_numpy(), scene.settings.span)
    _, component = connected_components(sparse.block_array([[None, links], [links.T, None]]), directed=False)
    component = component[: len(rows)]
    # How many of a component's tags each post carries.
    members = sparse.csr_array((np.ones(len(rows), np.int32), (component, np.arange(len(rows)))))
    carried = members @ carriers
    size = np.bincount(component)
    has_all = carried.data == np.repeat(size, np.diff(carried.indptr))
    n_with_all = np.bincount(np.repeat(np.arange(len(size)), np.diff(carried.indptr))[has_all], minlength=len(size))
    burstiness = np.bincount(component, bursty["burstiness"].to_numpy()) / size
    with np.errstate(divide="ignore"):
        weight = -np.log(popularity(n_with_all[component], posts_in(bursty["window"].to_numpy(), scene.windows)))

    groups = (
        bursty.with_columns(component=component, score=burstiness[component] / weight)
        .sort("burstiness", "n", "tag", descending=[True, True, False])
        .group_by("component")
        .agg("row", pl.col("window", "score").first(), pl.col("tag").min())
        .sort("window", "score", "tag", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("window") < scene.settings.top)
    )
    for group, tags, window, score in groups.drop("tag").iter_rows():
        yield Topic(window, score, tags, carried.indices[carried.indptr[group] : carried.indptr[group + 1]])


def _bursty_tags(scene: Scene) -> pl.DataFrame:
    """The incidence's rows whose share of their window is above what earlier windows predict."""
    counts = scene.tag_history.filter(pl.col("n") >= scene.settings.min_count).select("window", "key", "n").collect()
    share = counts["n"].to_numpy() / posts_in(counts["window"].to_numpy(), scene.windows)
    predicted = predict(share, earlier_rows(counts, scene.settings.history), scene.settings.alpha)
    bursts = counts.select("window", "key", burstiness=relative_error(share, predicted))
    tags = scene.incidence.tags.with_row_index("row").join(bursts, on=["window", "key"], maintain_order="left")
    return tags.filter(pl.col("burstiness") > 0)


TWITTERMONITOR = Method(find_topics, lambda settings: Reach(tags=settings.history))
