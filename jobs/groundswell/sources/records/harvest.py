"""What records amount to: posts, deletions, and an account of the rest."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any, Self, TypeVar

import msgspec
import polars as pl
import pyarrow as pa

from groundswell.lake.contracts import contract

Record = TypeVar("Record")
Count = Annotated[int, msgspec.Meta(ge=-(2**62), le=2**62)]

TIME = pl.Datetime("us", "UTC")
KEYS = pl.Schema({"source": pl.String, "id": pl.String})
AUTHORS = pl.Schema({"source": pl.String(), "author": pl.String(), "until": TIME})
ACCOUNTS = pl.Schema(dict.fromkeys(["source", "account_id", "author"], pl.String))
REJECTS = pl.Schema({"line": pl.Int64, "reason": pl.String, "detail": pl.String})
LAST_SECOND = datetime(9999, 1, 1, tzinfo=UTC).timestamp()

BROKEN = "broken record"
# Python's recursion limit, less the calls that lead to the parser.
TOO_DEEP = "nested about 1,000 levels deep or more"
NOT_POSTS = "records that are not posts"
NOT_PUBLIC = "posts withheld because they are not public"
OPTED_OUT = "posts withheld because their authors do not allow indexing"
NO_TEXT = "posts without text"
TOO_OLD = "posts from before the time that was asked for"
# What a mapping raises on a record of the wrong shape. msgspec's errors are ValueErrors.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


class Post(msgspec.Struct, kw_only=True, gc=False):
    """A row of `posts`, and what the crawl needs to know about it."""

    source: str
    id: str
    created_at: float | None
    """Seconds since 1970."""
    title: str | None = None
    text: str | None = None
    author: str | None = None
    url: str | None = None
    tags: list[str] | None = None
    links: list[str] | None = None
    attached: list[str] | None = None
    """Links that come on top of those in the text, which the ingest finds if `links` is None."""
    mentions: list[str] | None = None
    reply_to: str | None = None
    repost_of: str | None = None
    language: str | None = None
    replies: int | None = None
    shares: int | None = None
    likes: int | None = None
    author_followers: int | None = None
    author_following: int | None = None
    author_location: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    handle: str | None = None
    """What the source's `recheck` needs to ask for this post again."""
    is_undated: bool = False
    """`created_at` is a stand-in, so the post keeps the time it was first stored with."""
    line: int = 0


@dataclass(frozen=True)
class Harvest:
    posts: pl.DataFrame = field(default_factory=lambda: _frame([]))
    deleted: pl.DataFrame = field(default_factory=KEYS.to_frame)
    gone_authors: pl.DataFrame = field(default_factory=AUTHORS.to_frame)
    """Accounts that were deleted, hidden or opted out. What they posted up to `until` is to be removed.
    Without `until`, the `author` is a number that may also be a post's id."""
    rejects: pl.DataFrame = field(default_factory=REJECTS.to_frame)
    skipped: Counter[str] = field(default_factory=Counter)
    accounts: pl.DataFrame = field(default_factory=ACCOUNTS.to_frame)
    """Rows of `account_ids`."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        parts = parts or [cls()]
        return cls(
            pl.concat([part.posts for part in parts], how="diagonal"),
            pl.concat([part.deleted for part in parts]),
            pl.concat([part.gone_authors for part in parts]),
            pl.concat([part.rejects for part in parts]),
            sum((part.skipped for part in parts), Counter()),
            pl.concat([part.accounts for part in parts]),
        )

    def since(self, moment: str | None) -> Self:
        """Without the posts from before an ISO 8601 time, which a page of an author's history may reach far past."""
        if moment is None:
            return self
        recent = self.posts.filter((pl.col("created_at") >= datetime.fromisoformat(moment)).fill_null(True))
        return replace(self, posts=recent, skipped=self.skipped + Counter({TOO_OLD: len(self.posts) - len(recent)}))


class Basket:
    """Gathers a harvest one record at a time, so that a bad record costs only itself."""

    def __init__(self) -> None:
        self.line = 0
        self.skipped: Counter[str] = Counter()
        self.account_ids: dict[str, str] = {}
        """By author."""
        self._posts: list[Post] = []
        self._deleted: list[tuple[str, str]] = []
        self._gone: list[tuple[str, str, datetime | None]] = []
        self._rejects: list[tuple[int, str, str]] = []

    def take(self, records: Iterable[Record], mapping: Callable[[Record, "Basket"], None]) -> Self:
        for record in records:
            try:
                mapping(record, self)
            except MALFORMED as error:
                self.reject(BROKEN, error)
        return self

    def add(self, post: Post) -> None:
        if post.title or post.text or post.tags:
            post.line = self.line
            self._posts.append(post)
        else:
            self.skipped[NO_TEXT] += 1

    def delete(self, source: str, post_id: str) -> None:
        self._deleted.append((source, post_id))

    def remove_author(self, source: str, author: str, until: datetime | None) -> None:
        self._gone.append((source, author, until))

    def reject(self, reason: str, detail: object) -> None:
        reason = TOO_DEEP if isinstance(detail, RecursionError) else reason
        self._rejects.append((self.line, reason, str(detail)[:200]))

    def harvest(self) -> Harvest:
        return Harvest(
            _frame(self._posts),
            pl.DataFrame(self._deleted, KEYS, orient="row"),
            pl.DataFrame(self._gone, AUTHORS, orient="row"),
            pl.DataFrame(self._rejects, REJECTS, orient="row"),
            self.skipped,
        )


def posts_by(authors: pl.DataFrame, posts: pl.LazyFrame) -> pl.DataFrame:
    """The keys of the posts that gone authors take with them."""
    latest = authors.lazy().group_by("source", "author").max()
    theirs = posts.filter(pl.col("author").is_in(authors["author"].implode())).join(latest, ["source", "author"])
    return theirs.filter(pl.col("created_at") <= pl.col("until")).select(KEYS.names()).unique().collect()


def seconds(moment: str) -> float:
    """An ISO 8601 time as seconds since 1970. Without an offset it is UTC."""
    parsed = datetime.fromisoformat(moment)
    return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()


def table_of(rows: Sequence[tuple[Any, ...]], types: Mapping[str, pa.DataType]) -> pl.DataFrame:
    return pl.DataFrame(pa.RecordBatch.from_struct_array(pa.array(rows, pa.struct(types))))


@cache
def _post_types() -> dict[str, pa.DataType]:
    own = {"created_at": pa.float64(), "handle": pa.string(), "is_undated": pa.bool_(), "line": pa.int64()}
    own["attached"] = pa.list_(pa.string())
    return {name: own.get(name) or contract("posts").arrow_schema.field(name).type for name in Post.__struct_fields__}


def _frame(posts: list[Post]) -> pl.DataFrame:
    time = pl.col("created_at")
    return table_of(list(map(msgspec.structs.astuple, posts)), _post_types()).with_columns(
        (pl.when(time.abs() < LAST_SECOND).then(time) * 1e6).round().cast(pl.Int64).cast(TIME)
    )
