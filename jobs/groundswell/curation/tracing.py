"""Traces a row to the run, code, settings and input that made it."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import polars as pl

from groundswell.config import Settings
from groundswell.config.pinned import dotted
from groundswell.curation.exports.matrix import TABLE as EXPORTED
from groundswell.curation.exports.matrix import read_facts
from groundswell.errors import InputError, suggestion
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.ledger import Ledger
from groundswell.lake.manifests import read_manifests
from groundswell.lake.query.tables import open_for_reading, read_table, table_files
from groundswell.lake.results import read_results
from groundswell.lake.runs import VERSIONS
from groundswell.paths import LakePath
from groundswell.runtime.records import Key, Records
from groundswell.times import Period

Trace = dict[str, Any]
# What a row that no stage computes may say of its own origin.
OF_AN_INPUT = ("via", "ingest_id", "ingest_file", "ingested_at", "curator", "changed_by", "run_id", "input_version")
READERS: dict[str, Callable[[str], float]] = {
    "int": int,
    "float": float,
    "bool": lambda text: {"true": True, "false": False}[text.lower()],
}


def trace(settings: Settings, table: str, where: Mapping[str, object], limit: int = 1) -> list[Trace]:
    """For the newest `limit` rows that have these values: the `row`'s key, its `file`, and how it was made."""
    if limit < 1:
        raise InputError("--limit must be at least 1.")
    lake, terms, traces = open_for_reading(settings), contract(table), list[Trace]()
    published, runs = read_manifests(lake), read_table(lake, "runs").rows_by_key("run_id", named=True, unique=True)
    versions = dict(read_table(lake, VERSIONS)["settings_id", "settings"].iter_rows())
    for path, rows in _matching(lake, table, where):
        for row in rows.tail(limit - len(traces)).reverse().to_dicts():
            found = {"table": table, "row": {name: row[name] for name in terms.key}}
            found |= {"file": path.relative_to(lake.root).as_posix()} | _origin(lake, table, path, published, row)
            if run := runs.get(found.get("run_id")):
                found |= run | found | {"settings": json.loads(versions.get(run["settings_id"], "{}"))}
            elif "note" not in found and "code_version" not in found:
                found["note"] = "Its run is not recorded. `run --force` computes it again, and records that."
            traces.append(found)
        if len(traces) == limit:
            break
    if not traces:
        raise InputError(f"Table '{table}' has no such row in stream '{lake.stream}'.")
    return traces


def _origin(lake: Lake, table: str, path: LakePath, published: Mapping[LakePath, Trace], row: Trace) -> Trace:
    terms = contract(table)
    if table == EXPORTED:
        facts = read_facts(path)
        made = {"stage": "export", "started_at": facts.created_at, "code_version": facts.software}
        return made | {"inputs": {"cutoff": facts.cutoff}, "settings": dotted(facts.settings)}
    if entry := published.get(path):
        return {"stage": entry["stage"], "run_id": entry["run_id"]} | _from_ledger(lake, entry, row)
    own = {name: row[name] for name in (*OF_AN_INPUT, terms.time) if name in row and name not in terms.key}
    is_input = terms.storage == "store" or table == "rejects"
    return own | ({"note": "It is an input: it was stored as it came, and no stage computes it."} if is_input else {})


def _from_ledger(lake: Lake, entry: Trace, row: Trace) -> Trace:
    """Several runs add windows to one file, so a window's own ledger row names its run."""
    ledger = Ledger(lake, entry["stage"]).read()
    if entry["day"] and ledger["partitions"].count():
        record = Records(lake, entry["stage"]).known.get(Key(entry["day"].date(), entry["name"]), {})
        return {"inputs": {name: own for name, own in record.items() if isinstance(own, str)}}
    if "window_start" in row and (own := ledger.filter(window_start=row["window_start"], gate="passed")).height:
        return own["run_id", "input_version", "store_version"].row(0, named=True)
    return {}


def _matching(lake: Lake, table: str, where: Mapping[str, object]) -> Iterator[tuple[LakePath, pl.DataFrame]]:
    conditions = [_condition(table, name, str(value)) for name, value in where.items()]
    for path in reversed(table_files(lake, table)):
        yield path, read_results(table, [path]).filter(True, *conditions)


def _condition(table: str, name: str, text: str) -> pl.Expr:
    columns, column = contract(table).columns, pl.col(name)
    if name not in columns:
        raise InputError(f"Table '{table}' has no column '{name}'. {suggestion(name, columns)}")
    if (kind := columns[name].type) in ("string", "strings"):
        return column == text if kind == "string" else column.list.contains(text)
    if kind not in READERS:
        return column == pl.lit(Period.of(text).start).cast(contract(table).polars_schema[name])
    try:
        return column.eq(READERS[kind](text))
    except (KeyError, ValueError):
        raise InputError(f"Column '{name}' holds values of type {kind}, and '{text}' is not one.") from None
