"""How often each source has lately used each word."""

from dataclasses import dataclass, field

import polars as pl

from groundswell.stages.events.method.matrix import WordMatrix

USES = pl.Schema({"source": pl.UInt64(), "word": pl.UInt64(), "votes": pl.Float64()})
SOURCES = pl.Schema({"source": pl.UInt64(), "n_posts": pl.Float64()})
# Each day with posts takes this share from what came before, so the past that counts is about three weeks long.
FADE = 1 / 21
# Less than this is forgotten: a word that was used once, after five weeks.
FAINTEST = 0.2
MOST_USES = 200_000


@dataclass(frozen=True)
class Background:
    uses: pl.DataFrame = field(default_factory=USES.to_frame)
    sources: pl.DataFrame = field(default_factory=SOURCES.to_frame)
    n_steps: float = 0

    def with_day(self, day: WordMatrix, n_steps: int) -> "Background":
        uses = {"source": day.posts["source"].gather(day.rows), "word": day.keys[day.words], "votes": day.votes}
        kept = _faded(self.uses, pl.DataFrame(uses).group_by("source", "word").sum())
        if kept.height > MOST_USES:
            kept = kept.top_k(MOST_USES, by=["votes", "word", "source"]).sort("source", "word")
        sources = _faded(self.sources, day.posts.group_by("source").agg(n_posts=pl.len()))
        return Background(kept.join(sources, on="source", how="semi"), sources, self.n_steps * (1 - FADE) + n_steps)


def _faded(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    *key, count = old.columns
    both = pl.concat([old.with_columns(pl.col(count) * (1 - FADE)), new.select(old.columns).cast(old.schema)])
    return both.group_by(key).agg(pl.col(count).sum()).filter(pl.col(count) >= FAINTEST).sort(key)
