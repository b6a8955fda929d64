"""What other engines see of a table: its descriptions, and the type of `date`."""

from datetime import date

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable

from groundswell import Groundswell
from groundswell.config import load_settings
from groundswell.lake import Lake, results
from groundswell.lake.contracts import contract, table_names
from groundswell.lake.posts import PostStore
from groundswell.lake.results import ResultTable, write_slice
from groundswell.runtime.engines import open_engine
from support.posts import frame, post

DAY = date(2024, 5, 2)
TERMS = contract("voices")
ABOUT = {name: column.about for name, column in TERMS.columns.items() if name != "date"}


@pytest.fixture
def lake():
    lake = Lake.open(load_settings(), create=True)
    rows = TERMS.frame([{"collection": "flood", "date": DAY, "rank": 1}])
    write_slice(rows, ResultTable(lake, "voices").partition(DAY, "flood"))
    return lake


def test_every_result_file_carries_its_descriptions(tmp_path):
    for terms in (terms for terms in map(contract, table_names()) if terms.storage == "tables"):
        write_slice(terms.empty(), path := tmp_path / "slice.parquet")
        found = {field.name: field.metadata[b"comment"].decode() for field in pq.read_schema(path)}
        assert found == {name: column.about for name, column in terms.columns.items() if name != "date"}
        assert pl.read_parquet_metadata(path)["comment"] == terms.about


def test_views_and_delta_tables_carry_them(lake):
    query = "SELECT column_name, comment FROM duckdb_columns() WHERE table_name = 'voices'"
    assert dict(pl.DataFrame(Groundswell("lake").sql(query)).rows()).items() > ABOUT.items()
    PostStore(lake).upsert(frame([post(1, 0)]))
    fields = {field.name: field.metadata for field in DeltaTable(lake.root / "store/posts").schema().fields}
    assert fields["author"] == {"comment": contract("posts").columns["author"].about}


@pytest.mark.usefixtures("lake")
def test_date_is_a_date_in_files_views_and_the_api():
    files = "lake/tables/voices/**/*.parquet"
    readings = [
        duckdb.sql(f"FROM '{files}'").to_arrow_table(),
        pl.read_parquet(files, hive_partitioning=True).to_arrow(),
        Groundswell("lake").sql("FROM voices"),
        Groundswell("lake").show("voices"),
    ]
    assert [(rows["date"].type, rows["date"].to_pylist()) for rows in readings] == [(pa.date32(), [DAY])] * 4
    assert {each.columns["date"].type for each in map(contract, table_names()) if "date" in each.columns} == {"date"}


@pytest.mark.spark
def test_spark_sees_the_descriptions_and_the_date(lake):
    rows = open_engine("spark", load_settings()).session.read.parquet(str(lake.root / "tables/voices"))
    assert {field.name: field.metadata["comment"] for field in rows.schema if field.metadata} == ABOUT
    assert rows.select("date", "rank").collect() == [(DAY, 1)]


def test_files_that_are_written_together_are_those_written_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "FILES_PER_QUERY", 3)
    rows = TERMS.frame([{"collection": "flood", "date": DAY, "rank": rank} for rank in range(9)])
    parts = [rows[:2], rows[:2], rows[:0], rows[2:].lazy(), rows[5:]]
    paths = [tmp_path / f"date={DAY}" / f"{number}.parquet" for number in range(len(parts))]
    with results.draft_writer() as write:
        for part, path in zip(parts, paths, strict=True):
            write(part, path)
    for part, path in zip(parts, paths, strict=True):
        write_slice(part, tmp_path / "alone")
        assert path.read_bytes() == (tmp_path / "alone").read_bytes()
    assert results.read_results("voices", paths).equals(pl.concat(part.lazy() for part in parts).collect())


@pytest.mark.parametrize("older", [0, 1])
def test_a_file_is_read_though_it_has_a_column_that_its_contract_has_dropped(tmp_path, older):
    rows = TERMS.frame([{"collection": "flood", "date": DAY, "rank": 1}])
    paths = [tmp_path / f"date={DAY}" / f"{number}.parquet" for number in range(2)]
    for number, path in enumerate(paths):
        write_slice(rows.with_columns(dropped=1) if number == older else rows, path)
    assert results.read_results("voices", paths).equals(pl.concat([rows, rows]))


def test_a_write_that_fails_in_the_background_fails_the_block(tmp_path):
    (tmp_path / "a file").touch()
    with pytest.raises(OSError, match="a file"), results.draft_writer() as write:
        write(TERMS.empty(), tmp_path / "a file" / "draft")


def test_files_that_are_read_together_keep_a_column_named_file(tmp_path):
    for name in "ab":
        write_slice(pl.DataFrame({"file": [name]}), tmp_path / name)
    assert results.read_together([tmp_path / "a", tmp_path / "b"], place="_file").rows() == [("a", 0), ("b", 1)]
