"""Reads Wikimedia's title lists and its SQL dumps of `page` and `redirect`, a block at a time."""

import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Literal, TextIO

import polars as pl
import pyarrow as pa
from pyarrow import csv

from groundswell.errors import InputError
from groundswell.ingest.files import InputFile
from groundswell.ingest.limits import RECORD_CHARS

Kind = Literal["titles", "page", "redirect"]
BLOCK_CHARACTERS = 16_000_000
DEFINITION_WITHIN_LINES = 1_000
SQL_START = re.compile(r"-- |/\*|(?:DROP|CREATE) TABLE |INSERT INTO ")
ROW = r"\((?:'(?:[^'\\]|\\.)*'|[^'()])*\)"
INSERT = r"^INSERT INTO \S+ (?:\([^)]*\) )?VALUES\s*"
# Each table's columns, by the names that we give them. The oldest dumps lack the last two of `redirect`.
COLUMNS: dict[Kind, dict[str, str]] = {
    "page": {"page_id": "id", "page_namespace": "namespace", "page_title": "title", "page_is_redirect": "is_redirect"},
    "redirect": {
        "rd_from": "id",
        "rd_namespace": "namespace",
        "rd_title": "title",
        "rd_interwiki": "interwiki",
        "rd_fragment": "fragment",
    },
}
NUMBERS = ("id", "namespace", "is_redirect")


def read_dump(path: Path) -> Iterator[tuple[Kind, pl.DataFrame]]:
    """Blocks of the rows in the namespace of articles. The file's content says what kind it is."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        with InputFile(str(path), path, 0).open() as stream:
            file = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")
            first = next(filter(str.strip, iter(partial(_line, file), "")), "")
            if SQL_START.match(first):
                yield from _sql_blocks(first, file)
            else:
                yield from (("titles", block) for block in _title_blocks(first, file))
    except ValueError as error:
        raise InputError(f"Cannot read {path}: {error}") from None


def _line(file: TextIO) -> str:
    if len(line := file.readline(RECORD_CHARS + 1)) > RECORD_CHARS:
        raise ValueError(f"a line is longer than {RECORD_CHARS:,} characters.")
    return line


def _blocks(file: TextIO) -> Iterator[pl.Series]:
    while text := file.read(BLOCK_CHARACTERS) + _line(file):
        yield pl.Series("line", [text]).str.split("\n").explode().str.strip_chars()


def _title_blocks(first: str, file: TextIO) -> Iterator[pl.DataFrame]:
    if first.startswith(("<", "{", "[")) or "\0" in first or "\ufffd" in first:
        raise ValueError("it is neither a list of titles in UTF-8 nor a SQL dump.")
    header = first.split()
    has_header = bool(header) and header[-1] == "page_title"
    for lines in chain([] if has_header else [pl.Series("line", [first.strip()])], _blocks(file)):
        if has_header and len(header) == 2:
            lines = lines.filter(lines.str.starts_with("0\t")).str.slice(2)
        yield lines.filter(lines != "").to_frame("title")


def _sql_blocks(first: str, file: TextIO) -> Iterator[tuple[Kind, pl.DataFrame]]:
    table, columns = _definition(first, file)
    is_unfinished = False
    # A dump escapes line breaks within values, so no row is cut in two.
    for lines in _blocks(file):
        statements = lines.filter(lines.str.starts_with("INSERT INTO ") | lines.str.starts_with("("))
        if len(statements):
            is_unfinished = not statements[-1].endswith(";")
            if len(rows := _rows(statements)):
                yield table, _values(rows, table, columns).filter(namespace=0).drop("namespace")
    if is_unfinished:
        raise ValueError("it ends in the middle of a statement. Download it again.")


def _definition(first: str, file: TextIO) -> tuple[Kind, list[str]]:
    """The table, and its columns in order."""
    definition = ""
    for line in chain([first], islice(iter(partial(_line, file), ""), DEFINITION_WITHIN_LINES)):
        if line.startswith("INSERT INTO "):
            break
        if definition or line.startswith("CREATE TABLE "):
            definition += line
        if definition.rstrip().endswith(";"):
            break
    name, *columns = re.findall(r"(?:^CREATE TABLE (?:IF NOT EXISTS )?|[(,]\s*)`(\w+)`(?=\s)", definition) or [None]
    for table, wanted in COLUMNS.items():
        if set(list(wanted)[:3]) <= set(columns):
            return table, columns
    found = f"a dump of the table '{name}'" if name else "SQL with no CREATE TABLE before its rows"
    raise ValueError(f"it is {found}, not a dump of 'page' or 'redirect'.")


def _rows(statements: pl.Series) -> pl.Series:
    values = statements.str.replace(INSERT, "")
    rows = values.str.extract_all(ROW).explode().drop_nulls()
    # Every byte is in a row, or is the comma or semicolon after one.
    if values.str.len_bytes().cast(pl.Int64).sum() != rows.str.len_bytes().cast(pl.Int64).sum() + len(rows):
        raise ValueError("one of its rows is cut short or malformed. Download it again.")
    return rows


def _values(rows: pl.Series, table: Kind, columns: list[str]) -> pl.DataFrame:
    """Within its brackets a row is CSV, quoted and escaped in MySQL's way."""
    bare = rows.str.strip_prefix("(").str.strip_suffix(")").str.replace_all("_binary '", "'", literal=True)
    names = COLUMNS[table]
    values = csv.read_csv(
        pa.BufferReader(bare.str.join("\n").item().encode()),
        csv.ReadOptions(column_names=columns),
        csv.ParseOptions(quote_char="'", escape_char="\\"),
        csv.ConvertOptions(
            include_columns=list(names),
            include_missing_columns=True,
            column_types={column: pa.int64() if name in NUMBERS else pa.string() for column, name in names.items()},
            null_values=["NULL"],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    return pl.DataFrame(values).rename(names)
