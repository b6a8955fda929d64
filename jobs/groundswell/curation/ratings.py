"""Reads a file of ratings of authors, and fits `masir`'s weights to it."""

from collections.abc import Callable, Iterable
from pathlib import Path

import polars as pl

from groundswell.config import Settings
from groundswell.curation.review.sheets import LARGEST_FILE, WORKBOOKS
from groundswell.errors import InputError, suggestion
from groundswell.ingest import values
from groundswell.ingest.batch import Reading
from groundswell.ingest.delimited import read_delimited
from groundswell.ingest.files import InputFile
from groundswell.ingest.headings import HeadedColumns, undamaged
from groundswell.lake.forgotten import plain_name
from groundswell.lake.query.tables import open_for_reading
from groundswell.lake.streams import Stream
from groundswell.stages.voices.inputs import crowds_of, inputs_of
from groundswell.stages.voices.method.crowd import Crowd
from groundswell.stages.voices.method.masir import TERMS, terms
from groundswell.stages.voices.method.refit import Fit, fit_weights
from groundswell.text.counts import counted

HEADINGS = {
    "author": ("author", "user", "username", "handle", "account", "screenname"),
    "rating": ("rating", "ratings", "grade", "gain"),
    "source": ("source",),
    "collection": ("collection",),
}


class RatingColumns(HeadedColumns):
    headings = HEADINGS

    def hold_posts(self, names: Iterable[str]) -> bool:
        return self.choose(names).keys() >= {"author", "rating"}

    def require(self, file: str, names: Iterable[str]) -> None:
        if not self.hold_posts(names):
            raise InputError(f"{file} needs a header with a column called author, and one called rating.")


def refit(settings: Settings, path: Path, collection: str | None = None, say: Callable[[str], object] = print) -> Fit:
    """The terms are worked out afresh, so `voices.method` need not be `masir`. Nothing is stored."""
    open_for_reading(settings)
    ratings, known = read_ratings(path, settings), inputs_of(stream := Stream.as_pinned(settings))
    if not known:
        raise InputError("No collection has posts yet. `groundswell collect` opens one, and `run` fills it.")
    only = collection or (next(iter(known)) if len(known) == 1 else None)
    ratings = ratings.with_columns(pl.col("collection").fill_null(pl.lit(only, pl.String)))
    if ratings["collection"].has_nulls():
        raise InputError(f"Name the collection that was rated, or give {path} a column called collection.")
    for name in sorted({*ratings["collection"], *filter(None, [collection])} - known.keys()):
        raise InputError(f"There is no collection '{name}' with posts. {suggestion(name, known)}")
    ratings = ratings.filter(collection=collection) if collection else ratings
    if ratings.is_empty():
        raise InputError(f"{path} rates nobody in '{collection}'.")
    masir = settings.voices.model_copy(update={"method": "masir"})
    rated = pl.concat(
        _with_terms(own, *crowds_of(stream.posts_lake, [known[name]], masir))
        for (name,), own in ratings.group_by("collection")
    ).sort("line")
    if (strangers := ratings.join(rated, on="line", how="anti").sort("line")).height:
        left_out, line = counted(strangers.height, "rating"), strangers["line"][0]
        say(f"Left out {left_out} of authors with no post in the collection, starting at line {line}.")
    by_author = rated.group_by("collection", "voice", maintain_order=True).agg(pl.mean("rating"), pl.col(TERMS).first())
    return fit_weights(by_author, settings.voices.weights)


def read_ratings(path: Path, settings: Settings) -> pl.DataFrame:
    """`line`, and a column for each of HEADINGS. Rows without a rating are left out."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if (size := path.stat().st_size) > LARGEST_FILE or path.suffix.lower() in WORKBOOKS:
        raise InputError(f"{path} is a workbook or larger than {LARGEST_FILE // 10**6} MB. Save its rated rows as CSV.")
    chooser, parts = RatingColumns({}), [pl.DataFrame(schema={"line": pl.Int64, **dict.fromkeys(HEADINGS, pl.String)})]
    reading = Reading(InputFile(str(path), path, size), settings, {})
    for part in undamaged(str(path), read_delimited(reading, chooser)):
        cells = {field: values.texts(part.columns[own[0]]) for field, own in chooser.choose(part.columns).items()}
        parts.append(pl.DataFrame({"line": part.lines, **cells}))
    rows = pl.concat(parts, how="diagonal_relaxed").with_columns(pl.col(list(HEADINGS)).str.strip_chars())
    rows = rows.filter(values.present(rows["rating"]).is_not_null())
    if rows.is_empty():
        raise InputError(f"{path} has no ratings.")
    rows = rows.with_columns(rating=values.degrees(rows["rating"]))
    for line in rows.filter(~pl.col("rating").is_finite().fill_null(False) | pl.col("author").is_null())["line"]:
        raise InputError(f"{path}, line {line}: a row needs an author, and a rating that is a number.")
    return rows


def _with_terms(ratings: pl.DataFrame, crowd: Crowd) -> pl.DataFrame:
    # Our own CSV puts an apostrophe before a name that starts with @.
    name = plain_name(pl.col("author").str.strip_prefix("'"))
    authors = crowd.names.select(name, own_source="source").with_columns(**terms(crowd)).with_row_index("voice")
    matched = ratings.with_columns(name).join(authors, on="author")
    return matched.filter(
        (pl.col("source").str.to_lowercase() == pl.col("own_source").str.to_lowercase()).fill_null(True)
    )
