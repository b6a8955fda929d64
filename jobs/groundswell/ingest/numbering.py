"""Tells an edit from an unrelated post with the same id, since files that each number their posts share ids."""

import polars as pl

from groundswell.authors import is_somebody
from groundswell.errors import InputError
from groundswell.ingest.chunks import Chunks, grouped
from groundswell.ingest.spool import Spooled, read_parts
from groundswell.lake.contracts import contract
from groundswell.lake.forgotten import plain_name
from groundswell.lake.posts import KEY, PostStore

WORDED = ["title", "text", "tags"]
COLUMNS = [*KEY, "created_at", "author", *WORDED]
KEYS_AT_ONCE = 200_000
FEWEST_DOUBTS = 3
# Scripts that are written without spaces are compared by character.
WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\w--\p{Han}--\p{Hiragana}--\p{Katakana}--\p{Thai}]+"
# The share of the shorter text's words that both texts have.
UNRELATED = 0.5


def refuse_shared_ids(files: list[Spooled], posts: Chunks, store: PostStore) -> int:
    """An edit keeps two of a post's moment, author and words. Returns how many edits replace the words."""
    reworded, n_known = [posts.repeats.differing], len(posts.repeats.positions)
    for rows in () if store.is_empty() else posts:
        stored = store.stored(rows, [*KEY, *WORDED]).join(rows.select(*KEY, *WORDED), on=KEY, suffix="_new")
        differs = pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"{name}_new")) for name in WORDED)
        reworded.append(stored.filter(differs).filter(_prose("") != _prose("_new")).select(KEY))
        n_known += stored.height
    doubts = []
    for keys in pl.concat(reworded).unique(maintain_order=True).iter_slices(KEYS_AT_ONCE):
        changes = _changes(_versions(keys, files, store))
        if (certain := changes.filter(pl.col("n_signs") > 1)).height:
            raise _refusal(certain, "")
        doubts.append(changes.filter(pl.col("n_signs") == 1, pl.col("shared") < 1))
    if not doubts:
        return 0
    # One sign is weak evidence, unless most of the known ids show it.
    if (doubtful := pl.concat(doubts)).height >= max(FEWEST_DOUBTS, n_known // 2 + 1):
        raise _refusal(doubtful, f", as do {doubtful.height - 1:,} more")
    return doubtful.filter(pl.col("shared") <= UNRELATED).height


def _prose(side: str) -> pl.Expr:
    """One version's words, in the fields that both versions have, or else in any."""

    def common(name: str) -> pl.Expr:
        return pl.when(pl.col(name).is_not_null(), pl.col(f"{name}_new").is_not_null()).then(name + side)

    title, text, tags = map(common, WORDED)
    anything = pl.coalesce(f"text{side}", f"title{side}", pl.col(f"tags{side}").list.join(" "))
    return pl.coalesce(title + " " + text, title, text, tags.list.join(" "), anything)


def _versions(keys: pl.DataFrame, files: list[Spooled], store: PostStore) -> pl.DataFrame:
    """Every post with one of these keys, the stored ones first."""
    versions = [store.stored(keys, COLUMNS)]
    for file in files:
        for group in grouped(file.parts["posts"]):
            given = read_parts(group).join(keys, on=KEY, how="semi", maintain_order="left")
            about = {"file": pl.lit(file.address), "is_table": pl.lit(file.is_table)}
            versions.append(contract("posts").conform(given).select(*COLUMNS, **about))
    return pl.concat(versions, how="diagonal")


def _changes(versions: pl.DataFrame) -> pl.DataFrame:
    """The versions that a table's row with other words would replace. A service's own ids are trusted."""

    def differs(name: str) -> pl.Expr:
        return pl.col(name) != pl.col(f"{name}_new")

    versions = versions.with_columns(author=pl.when(is_somebody(pl.col("author"))).then(plain_name(pl.col("author"))))
    last = versions.unique(KEY, keep="last").filter("is_table")
    old, new = (_prose(side).str.to_lowercase().str.extract_all(WORD).list.unique() for side in ("", "_new"))
    shared = old.list.set_intersection(new).list.len() / pl.min_horizontal(old.list.len(), new.list.len())
    # Unrelated posts often share a date, but hardly a time of day.
    is_other_moment = differs("created_at") | (pl.col("created_at") == pl.col("created_at").dt.truncate("1d"))
    signs = is_other_moment, differs("author"), pl.col("shared") <= UNRELATED
    return (
        versions.join(last, on=KEY, suffix="_new", maintain_order="left")
        .filter(_prose("") != _prose("_new"))
        .with_columns(shared=shared.fill_nan(0))
        .select("id", "file", "file_new", "shared", n_signs=pl.sum_horizontal(signs))
    )


def _refusal(clashes: pl.DataFrame, others: str) -> InputError:
    first = clashes.row(0, named=True)
    return InputError(
        f"The ids in {first['file_new']} are not unique: {first['id']} also belongs to what seems another post in "
        f"{first['file'] or 'the lake'}{others}. That post would be lost, so nothing was stored. Keep both "
        "with --map id=, which derives ids from content. If these are edits, name the column, as in --map id=id."
    )
