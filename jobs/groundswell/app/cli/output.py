"""Prints rows as a table for people, or as JSON Lines or CSV for programs."""

import sys
from collections.abc import Iterable

import polars as pl
import polars.selectors as cs
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from groundswell.text.spreadsheets import FORMULA_START

TIME_FORMAT = "%Y-%m-%dT%H:%M:%S%.fZ"
TABLE_ROWS = 100
# Half a year's, at the default rate.
LISTED_COLLECTIONS = 200
CELL_CHARACTERS = 120
PIPE_WIDTH = 240
# Control characters could drive the terminal, and direction overrides could disguise the text.
UNPRINTABLE = r"[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+"


def print_rows(rows: pl.DataFrame | Iterable[pl.DataFrame], form: str, limit: int = TABLE_ROWS) -> None:
    """`rows` may come in parts, which JSON Lines and CSV print as they arrive."""
    parts = [rows] if isinstance(rows, pl.DataFrame) else rows
    if form == "table":
        _print_table(parts, limit)
        return
    sys.stdout.flush()
    for number, part in enumerate(parts):
        part = part.with_columns(cs.datetime().dt.convert_time_zone("UTC").dt.to_string(TIME_FORMAT))
        text = part.write_ndjson() if form == "jsonl" else _for_spreadsheets(part).write_csv(include_header=not number)
        sys.stdout.buffer.write(text.encode())


def printable(text: pl.Expr, limit: int = CELL_CHARACTERS) -> pl.Expr:
    """One safe line of at most `limit` characters."""
    line = text.str.replace_all(UNPRINTABLE, " ").str.strip_chars()
    return pl.when(line.str.len_chars() > limit).then(line.str.head(limit - 1) + "…").otherwise(line)


def console() -> Console:
    return Console(highlight=False, markup=False, emoji=False, width=None if sys.stdout.isatty() else PIPE_WIDTH)


def _as_json(name: str) -> pl.Expr:
    encoded = pl.struct(v=name).struct.json_encode().str.strip_prefix('{"v":').str.strip_suffix("}")
    return pl.when(pl.col(name).is_not_null()).then(encoded).alias(name)


def _for_spreadsheets(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_columns(cs.duration().dt.to_string("iso"), cs.binary().bin.encode("hex"))
    rows = rows.with_columns(cs.string().str.replace(FORMULA_START, "'$1"))
    return rows.with_columns(_as_json(name) for name, kind in rows.schema.items() if kind.is_nested())


def _print_table(parts: Iterable[pl.DataFrame], limit: int) -> None:
    rows, total = pl.DataFrame(), 0
    for part in parts:
        rows = pl.concat([rows, part.head(limit - rows.height)]) if total else part.head(limit)
        total += part.height
    if not total:
        print("No rows.", file=sys.stderr)
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, kind in rows.schema.items():
        table.add_column(Text(name), justify="right" if kind.is_numeric() else "left", overflow="fold")
    for row in pl.DataFrame([_cells(column) for column in rows]).iter_rows():
        table.add_row(*(Text(cell or "") for cell in row))
    console().print(table)
    if total > rows.height:
        print(f"First {rows.height} of {total:,} rows. --format csv or jsonl prints them all.", file=sys.stderr)


def _cells(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Datetime:
        return column.dt.to_string("%Y-%m-%d %H:%M:%S").str.replace(":00$", "")
    cells = pl.Series([None if value is None else _cell(value) for value in column.to_list()], dtype=pl.String)
    return pl.select(printable(pl.lit(cells))).to_series().alias(column.name)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1_000 else f"{value:.0f}"
    return ", ".join(map(_cell, value)) if isinstance(value, list) else str(value)
