"""How often each source has lately used each word."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from groundswell.compiling import compiled
from groundswell.stages.events.method.matrix import Floats, Keys, WordMatrix, in_order_of
from groundswell.text.tags.arrays import Ints

USES = pl.Schema({"source": pl.UInt64(), "word": pl.UInt64(), "votes": pl.Float64()})
SOURCES = pl.Schema({"source": pl.UInt64(), "n_posts": pl.Float64()})
# Each day with posts takes this share from what came before, so the past that counts is about three weeks long.
FADE = 1 / 21
# Less than this is forgotten: a word that was used once, after five weeks.
FAINTEST = 0.2
MOST_USES = 200_000
Votes = tuple[Ints, Keys, Floats]
"""Sources, words and votes, in order of source and then of word."""


@dataclass(frozen=True)
class Background:
    """Both frames are in order of source, and then of word."""

    uses: pl.DataFrame = field(default_factory=USES.to_frame)
    sources: pl.DataFrame = field(default_factory=SOURCES.to_frame)
    n_steps: float = 0.0

    def sources_with(self, matrix: WordMatrix) -> tuple[Keys, Ints, Ints, Ints]:
        """The sources of both, and the places among them of its own sources, its uses, and the matrix's posts."""
        known, using, posting = (rows["source"].to_numpy() for rows in (self.sources, self.uses, matrix.posts))
        sources = np.union1d(known, posting)
        return sources, sources.searchsorted(known), sources.searchsorted(using), sources.searchsorted(posting)

    def with_day(self, matrix: WordMatrix, n_rows: int, n_steps: int) -> "Background":
        """The day is the first rows of the matrix."""
        (sources, known, using, posting), uses = self.sources_with(matrix), matrix.uses
        n_posts = np.bincount(posting[:n_rows], minlength=len(sources)).astype(float)
        n_posts[known] += self.sources["n_posts"].to_numpy() * (1 - FADE)
        own = uses.by_word[uses.by_word < uses.offsets[n_rows]]
        own = own[in_order_of(posting[uses.rows[own]], len(sources))[0]]
        old = using, self.uses["word"].to_numpy(writable=True), self.uses["votes"].to_numpy() * (1 - FADE)
        size = len(using) + len(own)
        using, words, votes = both = np.empty(size, np.int64), np.empty(size, np.uint64), np.empty(size)
        kept = np.arange(_merge(old, (posting[uses.rows[own]], uses.keys[uses.words[own]], uses.votes[own]), both))
        if len(kept) > MOST_USES:
            kept = np.sort(kept[np.lexsort((using[kept], words[kept], votes[kept]))[-MOST_USES:]])
        is_heard = n_posts >= FAINTEST
        kept = kept[is_heard[using[kept]]]
        return Background(
            pl.DataFrame([sources[using[kept]], words[kept], votes[kept]], USES),
            pl.DataFrame([sources[is_heard], n_posts[is_heard]], SOURCES),
            self.n_steps * (1 - FADE) + n_steps,
        )


@compiled
def _merge(old: Votes, new: Votes, both: Votes) -> int:
    """Adds up the votes of each source and word, and returns how many are not too faint."""
    at_old = at_new = n_kept = 0
    while at_old < len(old[0]) or at_new < len(new[0]):
        is_old = at_new == len(new[0])
        if at_old < len(old[0]) and not is_old:
            is_old = (old[0][at_old], old[1][at_old]) <= (new[0][at_new], new[1][at_new])
        source, word = (old[0][at_old], old[1][at_old]) if is_old else (new[0][at_new], new[1][at_new])
        votes = 0.0
        while at_new < len(new[0]) and new[0][at_new] == source and new[1][at_new] == word:
            votes, at_new = votes + new[2][at_new], at_new + 1
        if is_old:
            votes, at_old = votes + old[2][at_old], at_old + 1
        both[0][n_kept], both[1][n_kept], both[2][n_kept] = source, word, votes
        n_kept += votes >= FAINTEST
    return n_kept
