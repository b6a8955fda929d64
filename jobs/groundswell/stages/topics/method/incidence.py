"""Which posts carry which tags. The posts stay in their shards' files, and a method fetches those that it needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import TypeVar

import numpy as np
import polars as pl
from scipy import sparse

from groundswell.stages.topics.method.counting import binary_matrix
from groundswell.times import Ints

Sum = TypeVar("Sum", sparse.csr_array, np.ndarray)


@dataclass(frozen=True)
class Shard:
    """Consecutive posts, as one task counted them."""

    read_carriers: Callable[[], tuple[Ints, Ints]]
    """For each of that task's tags in turn, the posts that carry it; and where each tag's posts start."""
    read_keys: Callable[[], pl.DataFrame]
    rows: range
    """The task's tags that the incidence has."""
    first_row: int
    first_post: int
    """Where its rows and posts start in the incidence. Posts may start before those of the incidence."""


@dataclass(frozen=True)
class Incidence:
    tags: pl.DataFrame
    """A row for each tag in each window: `window`, `tag`, its hash `key`, its posts `n`, and its voices."""
    n_posts: int
    shards: Sequence[Shard]

    def summed(self, part: Callable[[sparse.csr_array], Sum]) -> Sum:
        """The sum of `part` over the shards, one at a time. Each is a matrix of all the rows by all the posts."""
        return reduce(add, (part(self._carriers_in(shard)) for shard in self.shards))

    def carriers_of(self, rows: Ints) -> sparse.csr_array:
        return self.summed(lambda carriers: carriers[rows])

    @cached_property
    def carriers(self) -> sparse.csr_array:
        """All rows by all posts. A method that asks for this needs memory in proportion to the posts."""
        return self.summed(lambda carriers: carriers)

    def posts_with(self, tag: int) -> Ints:
        posts: Ints = self.carriers.indices[self.carriers.indptr[tag] : self.carriers.indptr[tag + 1]]
        return posts

    def keys_of(self, posts: Ints) -> pl.DataFrame:
        """`author_key`, `text_key` and `n_tags`. A key is 0 where it is unknown."""
        wanted, position = np.unique(posts, return_inverse=True)
        found = []
        for shard in self.shards:
            keys = shard.read_keys()
            own, wanted = np.split(wanted, [np.searchsorted(wanted, shard.first_post + keys.height)])
            found.append(keys[own - shard.first_post])
        return pl.concat(found, rechunk=True)[position]

    def _carriers_in(self, shard: Shard) -> sparse.csr_array:
        posts, offsets = shard.read_carriers()
        offsets = offsets[shard.rows.start : shard.rows.stop + 1]
        margins = shard.first_row, self.tags.height - shard.first_row - len(shard.rows)
        placed = np.pad(offsets - offsets[0], margins, "edge")
        return binary_matrix(posts[offsets[0] : offsets[-1]] + shard.first_post, placed, self.n_posts)
