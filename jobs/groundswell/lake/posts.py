"""The posts table: upserts that change only what differs, and deletions that last."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

import polars as pl

from groundswell.hashing import stable_hash
from groundswell.lake.copies import HAS_UNIQUE_ID, IS_TWEET, NO_SOURCE, TWITTER, by_forgotten, matching, repeating
from groundswell.lake.delta import StoreTable
from groundswell.lake.forgotten import ASKED, Forgotten
from groundswell.lake.key_index import KeyIndex
from groundswell.lake.layout import Lake, day_of
from groundswell.lake.seal import read_seal
from groundswell.lake.versions import COUNTS as COUNTS
from groundswell.lake.versions import FIELDS, UNSTATED, completed, earlier, unstated
from groundswell.lake.versions import KEY as KEY
from groundswell.times import ALL_TIME, Period

AMBIENT = "stream"
STAND_IN = "(erased)"
"""Takes an erased post's place where a row cannot do without an id."""
# Their reposts are not stored, so their deletions, which come all the time, need no search of the whole table.
CRAWLED = ["bluesky", "mastodon", "reddit", "hackernews"]
log = logging.getLogger(__name__)


def _key_hash(source: pl.Expr) -> pl.Expr:
    return stable_hash(pl.concat_str(source, "id", separator="\n")).reinterpret(signed=True).alias("post")


KEY_HASH = _key_hash(pl.col("source"))


@dataclass(frozen=True)
class Changes:
    added: int = 0
    edited: int = 0
    unchanged: int = 0
    suppressed: int = 0
    """Posts kept out because they were deleted before, or their author is forgotten or gone, and reposts of such."""


class PostStore:
    def __init__(self, lake: Lake) -> None:
        self._lake = lake
        self._table = StoreTable(lake, "posts", [pl.col("created_at").dt.date().alias("date")])
        self._tombstones = StoreTable(lake, "tombstones")
        self._forgotten_posts = StoreTable(lake, "forgotten_posts")
        self._index = KeyIndex(lake.folder("store", "post_keys"))

    def scan(self, period: Period = ALL_TIME) -> pl.LazyFrame:
        files = [path for path in self._table.files() if period.touches(day_of(path))]
        return self._table.scan(files).filter(period.holds(pl.col("created_at")))

    def is_empty(self) -> bool:
        return not self._table.files()

    def located(self, period: Period = ALL_TIME) -> pl.DataFrame:
        """The posts with coordinates, which are few. No result table repeats those."""
        place = ["latitude", "longitude"]
        return self.scan(period).select(*KEY, "author", "created_at", *place).drop_nulls(place).collect()

    def upsert(self, posts: pl.DataFrame) -> Changes:
        """Adds new posts and edits changed ones, in one commit. Among the posts given, the last of a key wins.

        A stored post keeps the fields that the frame lacks, or that its column `unstated` marks.
        """
        if UNSTATED not in posts:
            posts = posts.with_columns(unstated(**{name: True for name in FIELDS if name not in posts}))
        given = self._table.contract.conform(posts).with_columns(posts[UNSTATED])
        given = given.filter(pl.struct(KEY).is_last_distinct())
        with self._table.writing():
            kept = self._admitted(given).with_columns(revised_at=pl.lit(datetime.now(UTC)))
            stored = self.stored(kept)
            if stored.is_empty():
                added, edited = kept, kept.clear()
            else:
                added, edited = kept.join(stored, on=KEY, how="anti"), _edits(kept, stored)
            self._commit(added.drop(UNSTATED), edited.drop(UNSTATED), stored)
        self._warn_if_sealed(added)
        return Changes(added.height, edited.height, stored.height - edited.height, given.height - kept.height)

    def delete(self, keys: pl.DataFrame) -> int:
        """Removes posts by `source` and `id`, and their copies, for good. Returns how many of them were stored."""
        keys = keys.select(KEY).unique()
        if keys.is_empty():
            return 0
        with self._table.writing():
            keys = pl.concat([keys, self.copies(keys)]).unique()
            # Tombstones come first: after a crash here, deleting again finishes the job.
            names_forgotten = Forgotten.of(self._lake).owns(keys["id"])
            self._forgotten_posts.upsert(keys.filter(names_forgotten).select(KEY_HASH, "source"))
            known = _with_keys(self._tombstones.scan(), keys).collect()
            fresh = keys.filter(~names_forgotten).join(known, on=KEY, how="anti")
            if fresh.height:
                self._tombstones.append(fresh.with_columns(deleted_at=pl.lit(datetime.now(UTC))))
            return self._remove(keys)

    def forget(self, posts: pl.DataFrame) -> None:
        """Removes posts given as `source`, `id` and their author's `digest`, and leaves their ids nowhere."""
        if posts.is_empty():
            return
        with self._table.writing():
            deleted = _with_keys(self._tombstones.scan(), posts).collect()
            fresh = posts.select(KEY_HASH, "source", "digest").join(
                self._forgotten_posts.scan().collect(), on="post", how="anti"
            )
            self._forgotten_posts.upsert(pl.concat([fresh, deleted.select(KEY_HASH, "source")], how="diagonal"))
            self._remove(posts)
            self._tombstones.delete(deleted)

    def withdraw(self, keys: pl.DataFrame) -> None:
        """Removes posts that are stored under another key too. They leave no tombstones."""
        with self._table.writing():
            self._remove(keys)

    def unlink_replies(self, parents: pl.DataFrame) -> None:
        """The posts with this `source` and `reply_to` stay replies, but no longer tell to what."""
        with self._table.writing():
            replies = self._table.scan().join(parents.lazy(), on=["source", "reply_to"], how="semi").collect()
            edited = replies.with_columns(reply_to=pl.lit(STAND_IN), revised_at=pl.lit(datetime.now(UTC)))
            self._commit(edited.clear(), edited, replies)

    def expire(self, before: date) -> None:
        """Drops the days before this one. They leave no tombstones."""
        with self._table.writing():
            if table := self._table.opened():
                table.delete(f"stream = '{self._lake.stream}' AND date < '{before}'")

    def stored(self, keys: pl.DataFrame, columns: Sequence[str] = ("*",)) -> pl.DataFrame:
        """The posts with these keys."""
        files = self._files_holding(keys)
        if not files:
            return self._table.contract.empty().select(columns)
        return _with_keys(self._table.scan(files), keys).select(columns).collect()

    def copies(self, originals: pl.DataFrame) -> pl.DataFrame:
        """These rows once for each stored copy or retweet of their post, with its key in place of theirs."""
        crawled, others = (originals.filter(pl.col("source").is_in(CRAWLED) == wanted) for wanted in (True, False))
        from_files = crawled.filter(HAS_UNIQUE_ID).with_columns(source=pl.lit(NO_SOURCE))
        found = [from_files.join(self.stored(from_files, KEY), on=KEY, how="semi")]
        return pl.concat([*found, repeating(self._table.scan(), others)] if others.height else found)

    def _files_holding(self, keys: pl.DataFrame) -> list[Path]:
        may_hold = self._index.days_holding(keys)
        return [path for path in self._table.files() if may_hold(day_of(path))]

    def _admitted(self, posts: pl.DataFrame) -> pl.DataFrame:
        """A repost has its original's words, so it is admitted only if that would be."""
        theirs, forgotten = self._forgotten_posts.scan().collect(), Forgotten.of(self._lake, with_gone=True)
        asked = Forgotten(forgotten.rows.filter(reason=ASKED))
        if self._tombstones.files() or theirs.height:
            own = posts.select(*KEY, "url").with_row_index()
            told = pl.concat([own, own.with_columns(id=posts["repost_of"]).drop_nulls("id")])
            deleted = matching(told.lazy(), self._tombstones.scan().select(KEY)).collect()
            erased = pl.concat([deleted["index"], told.filter(is_among(theirs))["index"]])
            posts = posts.filter(~own["index"].is_in(erased.implode()))
        if forgotten:
            posts = posts.join(by_forgotten(posts.lazy(), forgotten), on=KEY, how="anti", maintain_order="left")
        if (asked or theirs.height) and posts["reply_to"].count():
            parents = posts.select("source", "url", id="reply_to")
            is_erased = parents.select(is_among(theirs)).to_series() | asked.owns(parents["id"])
            posts = posts.with_columns(reply_to=pl.when(is_erased).then(pl.lit(STAND_IN)).otherwise("reply_to"))
        return posts

    def _warn_if_sealed(self, added: pl.DataFrame) -> None:
        seal = read_seal(self._lake)
        if seal and (n_posts := added.filter(pl.col("created_at") < seal.before, via=AMBIENT).height):
            log.warning(
                "Posts from before %s, whose own windows are sealed and stay as they are: %d. "
                "To compute on old posts, ingest them into another stream.",
                seal.before.date(),
                n_posts,
            )

    def _remove(self, keys: pl.DataFrame) -> int:
        if (stored := self.stored(keys)).height:
            self._table.remove(stored, _on_days_of(stored))
        return stored.height

    def _commit(self, added: pl.DataFrame, edited: pl.DataFrame, stored: pl.DataFrame) -> None:
        rows = pl.concat([added, edited])
        if rows.is_empty():
            return
        # In time order, an hour's posts sit in few row groups.
        rows = rows if rows["created_at"].is_sorted() else rows.sort("created_at")
        self._index.add(rows)
        if edited.height:
            self._table.merge(rows, _on_days_of(stored.join(edited, on=KEY, how="semi")))
        else:
            self._table.append(rows)


def _with_keys(rows: pl.LazyFrame, keys: pl.DataFrame) -> pl.LazyFrame:
    return rows.join(keys.lazy().select(KEY), on=KEY, how="semi")


def is_among(hashed: pl.DataFrame) -> pl.Expr:
    """Whether a row of `source`, `id` and `url` is a copy of a post in `forgotten_posts`."""
    hashes = hashed["post"].implode()
    as_copy = (
        (HAS_UNIQUE_ID | (IS_TWEET & (source == TWITTER))) & _key_hash(pl.lit(source)).is_in(hashes)
        for source in hashed["source"].unique()
    )
    return pl.any_horizontal(KEY_HASH.is_in(hashes), *as_copy).fill_null(False)


def _edits(given: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """The given posts that differ from their stored selves."""

    def differs(names: list[str]) -> pl.Expr:
        return pl.any_horizontal(pl.col(name).ne_missing(earlier(name)) for name in names)

    content = [name for name in stored.columns if name not in (*KEY, *COUNTS, "revised_at")]
    return (
        completed(given, stored)
        # A copy that was fetched on purpose does not stop being ambient.
        .with_columns(via=pl.when(pl.col("via") == AMBIENT).then("via").otherwise(earlier("via")))
        .filter(differs(content + COUNTS))
        .with_columns(revised_at=pl.when(differs(content)).then("revised_at").otherwise(earlier("revised_at")))
        .select(given.columns)
    )


def _on_days_of(posts: pl.DataFrame) -> str:
    days = ", ".join(f"'{day}'" for day in posts["created_at"].dt.date().unique())
    return f"stored.date IN ({days})"
