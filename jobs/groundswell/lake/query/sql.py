"""DuckDB, with a view for every table."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count, islice, product

import duckdb
import polars as pl

from groundswell.config import Settings
from groundswell.errors import InputError
from groundswell.lake import Lake
from groundswell.lake.contracts import VIEWS, contract, table_names
from groundswell.lake.query.tables import open_for_reading, table_files
from groundswell.lake.query.tag_counts import create_tag_counts
from groundswell.paths import LakePath

BATCH_ROWS = 100_000
ATTEMPTS = 5
# Types that Polars cannot hold, or JSON cannot spell, wherever they are nested.
AWKWARD_TYPES = re.compile(r"\b(?:INTERVAL|BLOB|MAP|UNION|BIT|BIGNUM|VARIANT)\b")
# A query with one of these may ask about tables that it does not name.
CATALOGUE = re.compile(
    r"\b(?:duckdb_|information_schema|pg_|sqlite_|pragma|show\b|export\b|describe\W*$)", re.IGNORECASE
)
FOLDER_DATE = "regexp_extract(filename, 'date=([^/]+)/[^/]+$', 1)::DATE AS date"


def query_parts(settings: Settings, query: str) -> Iterator[pl.DataFrame]:
    """The views hold every stream, with a `stream` column, unless the settings name one. There is at least one part."""
    is_named = "stream" in settings.model_fields_set
    lake = open_for_reading(settings) if is_named else Lake.open(settings)
    names = [lake.stream] if is_named else sorted({lake.stream, *lake.streams()})
    known, words = [*table_names(), *VIEWS], set(re.findall(r"\w+", query.lower()))
    # Making a view lists its table's files, which is most of a small query's time.
    tables = [name for name in known if name.lower() in words or CATALOGUE.search(query)]
    streams = [replace(lake, stream=name) for name in names]
    try:
        try:
            yield from _steady_answer(lake, streams, tables, query)
        except duckdb.CatalogException:
            if not _only_reads(query):
                raise
            # With every view, DuckDB can suggest the name that was meant.
            yield from _answer(lake, streams, known, query)
    except duckdb.Error as error:
        raise InputError(str(error)) from None


def _steady_answer(lake: Lake, streams: list[Lake], tables: list[str], query: str) -> Iterator[pl.DataFrame]:
    """DuckDB opens a file twice, and misreads one that a run replaces between the two. The query then starts again."""
    answer = _answer(lake, streams, tables, query)
    for _ in range(ATTEMPTS if _only_reads(query) else 0):
        before, parts = _stamps(streams, tables), _answer(lake, streams, tables, query)
        try:
            answer = chain(list(islice(parts, 2)), parts)
        except (duckdb.Error, FileNotFoundError):
            if _stamps(streams, tables) == before:
                raise
        else:
            if _stamps(streams, tables) == before:
                break
    # While a long backfill publishes, files never rest, so the last answer without an error has to do.
    return answer


def _only_reads(query: str) -> bool:
    return all(each.type == duckdb.StatementType.SELECT for each in duckdb.extract_statements(query))


def _stamps(streams: list[Lake], tables: list[str]) -> list[object]:
    """Of the files that a run replaces. Those of a Delta table never change."""
    stamps: list[object] = []
    for stream, table in product(streams, tables):
        for path in table_files(stream, table) if contract(table).storage != "store" else []:
            with suppress(FileNotFoundError):
                status = path.stat()
                stamps.append((path, status.st_size, status.st_mtime_ns))
    return stamps


def _answer(lake: Lake, streams: list[Lake], tables: list[str], query: str) -> Iterator[pl.DataFrame]:
    """The first part has no rows."""
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.execute("SET TimeZone = 'UTC'")
        address = lake.store.for_duckdb(database)
        for table in tables:
            if table in VIEWS:
                create_tag_counts(database, streams)
            else:
                _create_view(database, table, streams, address)
            _describe(database, table)
        result = database.sql(query)
        if result is None:  # A statement such as COPY gives no rows.
            yield pl.DataFrame()
            return
        reader = _portable(result).to_arrow_reader(BATCH_ROWS)
        yield pl.DataFrame(reader.schema.empty_table())
        for batch in reader:
            yield pl.DataFrame(batch)


def _portable(result: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """Awkward types become text, and names that a join repeats are numbered."""
    columns: dict[str, duckdb.Expression] = {}
    is_awkward = [AWKWARD_TYPES.search(str(kind)) is not None for kind in result.types]
    if not any(is_awkward) and len(set(result.columns)) == len(result.columns):
        return result
    for place, name in enumerate(result.columns):
        numbered = (f"{name}_{number}" for number in count(1))
        unique = (
            next(other for other in numbered if other not in (*columns, *result.columns)) if name in columns else name
        )
        columns[unique] = duckdb.SQLExpression(f"#{place + 1}{'::VARCHAR' * is_awkward[place]}").alias(unique)
    return result.select(*columns.values())


def _create_view(
    database: duckdb.DuckDBPyConnection, table: str, streams: list[Lake], address: Callable[[LakePath], str]
) -> None:
    is_dated, is_store = contract(table).is_dated_by_folder, contract(table).storage == "store"
    empty = database.from_arrow(contract(table).arrow_schema.empty_table())
    # The stream is added by name: a hive-style read would turn the stream `007` into the number 7.
    parts = [empty.project("*, '' AS stream")]
    for lake in streams:
        if files := list(map(address, table_files(lake, table))):
            rows = database.read_parquet(files, hive_partitioning=False, filename=is_dated, union_by_name=is_store)
            # A Delta file keeps the columns that its table had when it was written.
            terms = {name: f'NULL::{kind} AS "{name}"' for name, kind in zip(empty.columns, empty.types, strict=True)}
            terms |= {name: f'"{name}"' for name in rows.columns} | ({"date": FOLDER_DATE} if is_dated else {})
            parts.append(
                rows.project(", ".join([*map(terms.__getitem__, empty.columns), f"'{lake.stream}' AS stream"]))
            )
    view = parts[-1]
    for part in parts[1:-1]:
        view = view.union(part)
    view.create_view(table)


def _describe(database: duckdb.DuckDBPyConnection, table: str) -> None:
    terms = contract(table)
    comments = {f'COLUMN "{table}"."{name}"': column.about for name, column in terms.columns.items()}
    comments |= {f'COLUMN "{table}".stream': "The stream that the row belongs to.", f'VIEW "{table}"': terms.about}
    database.execute(
        ";".join(f"COMMENT ON {name} IS {duckdb.ConstantExpression(text)}" for name, text in comments.items())
    )
