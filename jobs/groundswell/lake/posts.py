"""The posts table: upserts that change only what differs, and deletions that last."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, date, datetime

import polars as pl

from groundswell.hashing import stable_hash
from groundswell.lake import history
from groundswell.lake.copies import HAS_UNIQUE_ID, IS_TWEET, NO_SOURCE, TWITTER, by_forgotten, matching, repeating
from groundswell.lake.delta import StoreTable
from groundswell.lake.forgotten import ASKED, Forgotten
from groundswell.lake.key_index import KeyIndex
from groundswell.lake.layout import Lake, day_of
from groundswell.lake.seal import read_seal
from groundswell.lake.versions import AMBIENT as AMBIENT
from groundswell.lake.versions import CONTENT, FIELDS, PROVENANCE, UNSTATED, differs, earlier, edits, unstated
from groundswell.lake.versions import COUNTS as COUNTS
from groundswell.lake.versions import KEY as KEY
from groundswell.paths import LakePath
from groundswell.times import ALL_TIME, Period

STAND_IN = "(erased)"
"""Takes an erased post's place where a row cannot do without an id."""
# Their reposts are not stored, so their deletions, which come all the time, need no search of the whole table.
CRAWLED = ["bluesky", "mastodon", "reddit", "hackernews"]
POSTS_REPLAYED_AT_ONCE = 200_000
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
        self.history = StoreTable(lake, history.TABLE)
        """It is written under the lease of the posts."""

    def writing(self) -> AbstractContextManager[None]:
        return self._table.writing()

    def scan(self, period: Period = ALL_TIME) -> pl.LazyFrame:
        files = [path for path in self._table.files() if period.touches(day_of(path))]
        return self._table.scan(files).filter(period.holds(pl.col("created_at")))

    def is_empty(self) -> bool:
        return not self._table.files()

    def upsert(self, posts: pl.DataFrame) -> Changes:
        """Adds new posts and edits changed ones, in one commit. Among the posts given, the last of a key wins.

        A stored post keeps the fields that the frame lacks, or that its column `unstated` marks.
        """
        if UNSTATED not in posts:
            posts = posts.with_columns(unstated(**{name: True for name in FIELDS if name not in posts}))
        given = self._table.contract.conform(posts).with_columns(posts[UNSTATED])
        given = given.filter(pl.struct(KEY).is_last_distinct())
        with self._table.writing():
            now = pl.lit(datetime.now(UTC))
            kept = self._admitted(given).with_columns(revised_at=now, seen_at=now)
            stored = self.stored(kept)
            if stored.is_empty():
                added, edited = kept, kept.clear()
            else:
                added, edited = kept.join(stored, on=KEY, how="anti"), edits(kept, stored)
            self._log(kept, stored, edited)
            self._commit(added.drop(UNSTATED, "seen_at"), edited.drop(UNSTATED, "seen_at"), stored)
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
            self._drop_history(keys)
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
            self._drop_history(posts)
            self._remove(posts)
            self._tombstones.delete(deleted)

    def withdraw(self, doubles: pl.DataFrame) -> None:
        """Removes posts that an `ingest_id` found under `joined_source` and `joined_id` too. No tombstones stay."""
        with self._table.writing():
            now, stored = pl.lit(datetime.now(UTC)), self.stored(doubles)
            joins = doubles.join(stored.select(*KEY, "created_at"), on=KEY)
            kinds = {history.SNAPSHOT: stored, history.JOINED: joins}
            if stored.height:
                entries = (history.as_kind(rows.with_columns(seen_at=now), kind) for kind, rows in kinds.items())
                self.history.append(pl.concat(entries))
                self._remove(doubles)

    def unlink_replies(self, parents: pl.DataFrame) -> None:
        """The posts with this `source` and `reply_to` stay replies, but no longer tell to what."""
        with self._table.writing():
            replies = self._table.scan().join(parents.lazy(), on=["source", "reply_to"], how="semi").collect()
            edited = replies.with_columns(reply_to=pl.lit(STAND_IN), revised_at=pl.lit(datetime.now(UTC)))
            self._commit(edited.clear(), edited, replies)

    def expire(self, before: date) -> None:
        """Drops the days before this one. They leave no tombstones."""
        with self._table.writing():
            self._table.remove_where(f"date < '{before}'")

    def earliest(self, ingest_id: str) -> datetime | None:
        """The earliest time of a post that this ingest added or edited, in any of its versions."""
        entries = self.history.scan()
        edited = entries.filter(pl.col("kind") != history.REPEATED, ingest_id=ingest_id).select(KEY)
        own = self._table.scan().filter(ingest_id=ingest_id), entries.join(edited, on=KEY, how="semi")
        time: datetime | None = pl.concat(rows.select("created_at") for rows in own).min().collect().item()
        return time

    def take_back(self, ingest_id: str, without: Collection[str]) -> tuple[Counter[str], pl.Series]:
        """Gives an ingest's posts the rows that they would have without these ingests. It can be repeated.

        Returns the numbers `removed`, `restored` and `kept`, and the times of the restored posts.
        """
        counts, times = Counter[str](), [self._table.contract.empty()["created_at"]]
        with self._table.writing():
            touched = self.history.scan().filter(ingest_id=ingest_id).select(KEY).unique().collect()
            # A post that it added, and that others only repeated, names it in no entry.
            added = self._table.scan().filter(ingest_id=ingest_id).select(KEY)
            repeated = self.history.scan().select(KEY).unique().join(added, on=KEY, how="semi").collect()
            for keys in pl.concat([touched, repeated]).unique().sort(KEY).iter_slices(POSTS_REPLAYED_AT_ONCE):
                own_counts, restored = self._replay(keys, without)
                counts += own_counts
                times.append(restored["created_at"])
            counts["removed"] += self._table.remove_where(f"ingest_id = '{ingest_id}'")
        return counts, pl.concat(times)

    def barred_history(self) -> pl.DataFrame:
        """The keys of the posts whose history has something that could not be stored today."""
        found = [self._table.contract.empty().select(KEY)]
        for path in self.history.files():
            entries = self.history.scan([path]).collect()
            allowed = self._admitted_entries(entries)
            same = [*self.history.contract.key, "reply_to"]
            found.append(entries.join(allowed, on=same, how="anti", nulls_equal=True).select(KEY))
        return pl.concat(found).unique()

    def clean_history(self, keys: pl.DataFrame) -> None:
        with self._table.writing():
            entries = _with_keys(self.history.scan(), keys).collect()
            self.history.replace(entries, self._cleaned(entries))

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

    def _log(self, given: pl.DataFrame, stored: pl.DataFrame, edited: pl.DataFrame) -> None:
        """It comes before the commit, so no edit is without its snapshot. Posts that no ingest touches need none."""
        known = given.select(*KEY, by="ingest_id").join(stored.select(*KEY, "ingest_id"), on=KEY)
        keys = [known.filter(pl.coalesce("by", "ingest_id").is_not_null()).select(KEY)]
        if keys[0].height < given.height and (files := self.history.files()):
            keys.append(_with_keys(self.history.scan(files), given).select(KEY).collect())
        if (logged := pl.concat(keys)).height:
            given, edited = (rows.join(logged, on=KEY, how="semi") for rows in (given, edited))
            self.history.append(history.entries(given, stored, edited))

    def _replay(self, keys: pl.DataFrame, without: Collection[str]) -> tuple[Counter[str], pl.DataFrame]:
        stored, now = self.stored(keys), datetime.now(UTC)
        if stored.height:
            self.history.append(history.as_kind(stored.with_columns(seen_at=pl.lit(now)), history.SNAPSHOT))
        entries = _with_keys(self.history.scan(), keys).collect()
        posts, rest = history.replayed(self._cleaned(entries), without, now)
        both = posts.join(stored, on=KEY, how="left", suffix="_earlier").with_columns(
            revised_at=pl.when(differs(CONTENT)).then("revised_at").otherwise(earlier("revised_at"))
        )
        changed = both.filter(differs(CONTENT + COUNTS + PROVENANCE)).select(posts.columns).sort("created_at")
        gone, restored = stored.join(posts, on=KEY, how="anti"), both.filter(differs(CONTENT + COUNTS))
        if changed.height:
            self._index.add(changed)
        self._table.replace(gone, changed, _on_days_of(stored) if stored.height else "false")
        self.history.replace(entries, rest)
        return Counter(removed=gone.height, restored=restored.height, kept=posts.height - restored.height), restored

    def _admitted_entries(self, entries: pl.DataFrame) -> pl.DataFrame:
        """A post that gave way to a copy is barred with that copy."""
        joins = entries.filter(kind=history.JOINED)
        if joins.height:
            copies = joins.with_columns(source="joined_source", id="joined_id")
            barred = copies.join(self._admitted(copies), on=KEY, how="anti")
            entries = entries.join(barred, on=history.JOINED_KEY, how="anti")
        return self._admitted(entries)

    def _cleaned(self, entries: pl.DataFrame) -> pl.DataFrame:
        """An author is judged by post, so the versions of a post that is in doubt are judged one by one."""
        key, allowed = self.history.contract.key, self._admitted_entries(entries)
        doubtful = entries.join(allowed, on=key, how="anti")
        allowed = pl.concat([allowed, *map(self._admitted_entries, history.by_turn(doubtful))])
        return history.cut_at(allowed, entries.join(allowed, on=key, how="anti"))

    def _drop_history(self, keys: pl.DataFrame) -> None:
        """Also that of the copies that gave way to these posts."""
        if files := self.history.files():
            entries, keys = self.history.scan(files), keys.select(KEY)
            copies = entries.join(keys.lazy(), left_on=history.JOINED_KEY, right_on=KEY, how="semi").select(KEY)
            found = _with_keys(entries, pl.concat([keys, copies.collect()])).select(self.history.contract.key).collect()
            if found.height:
                self.history.remove(found)

    def _files_holding(self, keys: pl.DataFrame) -> list[LakePath]:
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


def _on_days_of(posts: pl.DataFrame) -> str:
    days = ", ".join(f"'{day}'" for day in posts["created_at"].dt.date().unique())
    return f"stored.date IN ({days})"
