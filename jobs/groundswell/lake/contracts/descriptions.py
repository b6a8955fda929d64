"""Puts a contract's descriptions in a file, where each engine looks for them."""

import json
from functools import cache
from pathlib import Path

import polars as pl
import pyarrow as pa

from groundswell.lake.contracts.model import Contract, contract, table_names

SPARK_SCHEMA = "org.apache.spark.sql.parquet.row.metadata"
# Left to Polars, the groups follow the pieces that the rows came in, and the same rows give other bytes.
ROW_GROUP = 100_000
SPARK_TYPES = {
    "strings": {"type": "array", "elementType": "string", "containsNull": True},
    "int": "long",
    "float": "double",
    "bool": "boolean",
}


def described(schema: pa.Schema, terms: Contract) -> pa.Schema:
    """Each field gets a `comment`, which is the name that Delta and Spark use."""
    about = {name: {"comment": column.about} for name, column in terms.columns.items()}
    return pa.schema(field.with_metadata(about.get(field.name, {})) for field in schema)


def described_sink(rows: pl.LazyFrame, path: Path) -> pl.LazyFrame:
    """A table is known by its columns. Rows that fit no one contract are written without descriptions."""
    schema, metadata = _descriptions(tuple(rows.collect_schema().items()))
    return rows.sink_parquet(
        path, compression="snappy", row_group_size=ROW_GROUP, arrow_schema=schema, metadata=metadata, lazy=True
    )


@cache
def _descriptions(columns: tuple[tuple[str, pl.DataType], ...]) -> tuple[pa.Schema | None, dict[str, str]]:
    fitting = [terms for terms in map(contract, table_names()) if _stored(terms) == columns]
    if len(fitting) != 1:
        return None, {}
    terms = fitting[0]
    fields = [
        {
            "name": name,
            "type": SPARK_TYPES.get(own.type, own.type),
            "nullable": True,
            "metadata": {"comment": own.about},
        }
        for name, own in terms.columns.items()
        if name in dict(columns)
    ]
    in_spark = json.dumps({"type": "struct", "fields": fields}, separators=(",", ":"))
    schema = described(pl.DataFrame(schema=columns).to_arrow().schema, terms)
    return schema, {"comment": terms.about, SPARK_SCHEMA: in_spark}


def _stored(terms: Contract) -> tuple[tuple[str, pl.DataType], ...]:
    return tuple(each for each in terms.polars_schema.items() if not (each[0] == "date" and terms.is_dated_by_folder))
