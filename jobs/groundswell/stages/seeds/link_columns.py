"""Decides which of a list's columns hold what the ranker reads, and reads their cells."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from groundswell.config.ingest import IngestSettings
from groundswell.errors import InputError, SettingsError, suggestion
from groundswell.ingest import values
from groundswell.ingest.columns import Columns, plain_name
from groundswell.ingest.date_order import settle_order
from groundswell.lake.contracts import contract
from groundswell.stages.seeds.method.proxies import DIFFERENCES, SHARES
from groundswell.text.dates import TIMESTAMP, in_utc, parse_times, short_dates

PLACE = ("latitude", "longitude")
KINDS: dict[str, str] = {
    **{
        name: column.type
        for name, column in contract("candidates").columns.items()
        if name not in ("collection", "date")
    },
    **dict.fromkeys(DIFFERENCES, "int"),
    **dict.fromkeys([*SHARES, *PLACE], "float"),
    "relevant": "bool",
}
URL_NAMES = ("url", "link", "uri", "seedurl", "seed", "expandedurl", "href", "address", "website", "urls", "links")
TRUTHS = dict.fromkeys(["1", "true", "t", "yes", "y"], True) | dict.fromkeys(["0", "false", "f", "no", "n"], False)


class NoLinkColumnError(InputError):
    """No column is named as holding the links."""


@dataclass(frozen=True)
class LinkColumns(Columns):
    """The ranker's own names first, then the usual names of a post's fields."""

    fewest: int = 1
    """Named columns that a header needs."""

    def __post_init__(self) -> None:
        for field in self.mapping.keys() - KINDS.keys():
            raise SettingsError(f"--map takes FIELD=COLUMN, and '{field}' is no field. {suggestion(field, KINDS)}")

    def may_matter(self, name: str) -> bool:
        return True

    def choose(self, names: Iterable[str]) -> dict[str, list[str]]:
        spelled = {plain_name(name): name for name in reversed(list(names)) if plain_name(name)}
        wanted = {field: [field] for field in KINDS} | {"url": [*URL_NAMES, "posted_url"]}
        wanted |= {field: [column] for field, column in self.mapping.items()}
        own = {
            field: [spelled[plain_name(n)] for n in usual if plain_name(n) in spelled]
            for field, usual in wanted.items()
        }
        # `score` is a post's votes in other programs' files, but in ours it is the ranker's.
        taken = {columns[0] for columns in own.values() if columns} | ({"score"} if "reasons" in spelled else set())
        usual = Columns({}).choose(name for name in spelled.values() if name not in taken)
        usual = {field: columns for field, columns in usual.items() if field in KINDS and field not in self.mapping}
        return usual | {field: columns for field, columns in own.items() if columns}

    def hold_posts(self, names: Iterable[str]) -> bool:
        named = list(filter(None, names))
        return len(named) >= self.fewest and "url" in self.choose(named)

    def require(self, file: str, names: Iterable[str]) -> None:
        named = list(dict.fromkeys(filter(None, names)))
        if not self.hold_posts(named):
            listed = ", ".join(repr(name[:40]) for name in named[:20])
            raise NoLinkColumnError(
                f"{file} has no column called url. Add a header, or name the column with --map url=COLUMN. "
                f"Its first row has: {listed or 'nothing'}."
            )
        for field, column in self.mapping.items():
            if column and field not in self.choose(named):
                raise InputError(f"{file} has no column '{column}' for --map {field}. {suggestion(column, named)}")


def typed(file: str, field: str, cells: pl.Series, lines: pl.Series, settings: IngestSettings) -> pl.Series:
    """A field's values. Those that cannot be read, or lie outside its range, are null."""
    kind = KINDS[field]
    if kind == "strings":
        return values.lists(cells, "tags")
    if isinstance(cells.dtype, pl.Datetime) and kind == "timestamp":
        time = (
            pl.first().dt.convert_time_zone("UTC") if cells.dtype.time_zone else in_utc(pl.first(), settings.timezone)
        )
        return cells.to_frame().select(time.cast(TIMESTAMP)).to_series()
    cells = values.present(cells)
    if kind == "timestamp":
        order: str | None = settings.date_order
        if order is None and short_dates(cells).count():
            order = settle_order(file, [pl.DataFrame({"line": lines, "value": cells})])
        return parse_times(cells, settings.timezone, order)
    if kind == "bool":
        return cells.str.to_lowercase().str.strip_suffix(".0").replace_strict(TRUTHS, default=None)
    return cells if kind == "string" else _numbers(field, cells)


def _numbers(field: str, cells: pl.Series) -> pl.Series:
    decimals = values.degrees(cells.str.strip_suffix("%")) / (1 + 99 * cells.str.ends_with("%").cast(pl.Int64))
    numbers = decimals
    if KINDS[field] == "int":
        numbers = values.counts(cells).fill_null(decimals.round().cast(pl.Int64, strict=False))
    column = contract("candidates").columns.get(field) or (contract("posts").columns[field] if field in PLACE else None)
    low, high = (0, 1) if field in SHARES else (column.min, column.max) if column else (None, None)
    fits = numbers.is_between(float("-inf") if low is None else low, float("inf") if high is None else high)
    return pl.select(pl.when(fits).then(numbers)).to_series()
