"""A table's contract, as written in schemas/, and the schemas derived from it."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Any, Literal, Self

import polars as pl
import pyarrow as pa
import yaml
from pydantic import BaseModel, ConfigDict, model_validator

from groundswell.config.plugins import added_stages, import_added
from groundswell.errors import LakeError, suggestion
from groundswell.resources import resource_folder

ColumnType = Literal["string", "strings", "int", "float", "bool", "date", "timestamp"]
ARROW_TYPES = {
    "string": pa.string(),
    "strings": pa.list_(pa.field("element", pa.string())),
    "int": pa.int64(),
    "float": pa.float64(),
    "bool": pa.bool_(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
}
# Every contract is read to write one file, and the compiled loader is ten times as quick.
YAML_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# These have a contract, but their rows are computed when they are read.
VIEWS = ("tag_counts",)


class Column(BaseModel):
    model_config = ConfigDict(extra="forbid")

    type: ColumnType
    about: str
    required: bool = False
    min: int | float | None = None
    max: int | float | None = None
    values: list[str] | None = None

    @property
    def bounds(self) -> str:
        limits = {"at least": self.min, "at most": self.max}
        return " and ".join(f"{words} {limit}" for words, limit in limits.items() if limit is not None)


class Contract(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    about: str
    storage: Literal["store", "tables", "ledger", "streams", "view"]
    time: str | None = None
    """The column that `--from` and `--to` select on."""
    key: list[str]
    order: list[str] | None = None
    """The order in which rows are shown, where it is not the key's."""
    columns: dict[str, Column]
    rules: dict[str, str] = {}
    """Relations between columns: a sentence, and the SQL condition that no row may make false."""

    @model_validator(mode="after")
    def _date_is_a_date(self) -> Self:
        """That is how other engines read a `date=` folder, whatever a contract declares."""
        if self.is_dated_by_folder:
            self.columns["date"].type = "date"
        return self

    @cached_property
    def arrow_schema(self) -> pa.Schema:
        return pa.schema([(name, ARROW_TYPES[column.type]) for name, column in self.columns.items()])

    @cached_property
    def polars_schema(self) -> pl.Schema:
        return pl.Schema(self.arrow_schema)

    @property
    def is_dated_by_folder(self) -> bool:
        """Whether its `date` column is its files' `date=` folder, and so is not in them."""
        return self.storage == "tables" and "date" in self.columns

    def empty(self) -> pl.DataFrame:
        return self._empty.clone()

    @cached_property
    def _empty(self) -> pl.DataFrame:
        return pl.DataFrame(schema=self.polars_schema)

    def frame(self, rows: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
        return pl.DataFrame(rows, self.polars_schema)

    def fits(self, rows: pl.DataFrame) -> bool:
        return rows.columns == self.polars_schema.names() and rows.dtypes == self.polars_schema.dtypes()

    def conform(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The contract's columns, in its order and types. Those that `rows` lacks are null."""
        if rows.is_empty():
            return self.empty()
        if self.fits(rows):
            return rows.clone()
        given, wanted = rows.schema, self.polars_schema
        changed = {
            name: pl.col(name).cast(kind) if name in given else pl.lit(None, kind)
            for name, kind in wanted.items()
            if given.get(name) != kind
        }
        return rows.with_columns(**changed)[wanted.names()]


_declared: dict[str, Contract] = {}


def declare_table(name: str, **terms: object) -> str:
    """Adds the result table of a user's stage. The `terms` are those of a file in schemas/. Returns its name."""
    if name in _built_in():
        raise LakeError(f"Groundswell has a table '{name}' of its own. Choose another name.")
    declared = Contract.model_validate({"name": name, "storage": "tables", **terms})
    if {"author", "id"} & declared.columns.keys() and "source" not in declared.columns:
        raise LakeError(f"Give the table '{name}' a column `source`. Without it, authors and posts cannot be erased.")
    _declared[name] = declared
    return name


def table_names() -> list[str]:
    """Those that are stored."""
    for name in added_stages():
        import_added(name)
    return sorted({*_built_in(), *_declared} - set(VIEWS))


@cache
def contract(table: str) -> Contract:
    if table in _built_in():
        text = (resource_folder("schemas") / f"{table}.yaml").read_text(encoding="utf-8")
        return Contract(name=table, **yaml.load(text, YAML_LOADER))
    if table not in table_names():
        raise LakeError(f"There is no table '{table}'. {suggestion(table, [*table_names(), *VIEWS])}")
    return _declared[table]


@cache
def _built_in() -> list[str]:
    return [path.stem for path in resource_folder("schemas").glob("*.yaml")]
