"""Delta tables under store/, for rows that are upserted or deleted."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl
import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder, Schema, WriterProperties, write_deltalake
from deltalake.exceptions import DeltaError
from deltalake.table import TableMerger

from groundswell.errors import LakeError
from groundswell.lake import gates
from groundswell.lake.contracts import contract
from groundswell.lake.contracts.descriptions import described
from groundswell.lake.files import scan_parquet
from groundswell.lake.layout import Lake
from groundswell.paths import LakePath

# The dictionary limit is raised so that tags stay dictionary-encoded, which is what makes reading them cheap.
WRITER = WriterProperties(compression="SNAPPY", max_row_group_size=100_000, dictionary_page_size_limit=2 << 20)


class StoreTable:
    """One stream's rows in a Delta table. Each write raises GateError, and changes nothing, if a row is faulty."""

    def __init__(self, lake: Lake, name: str, partitions: Sequence[pl.Expr] = ()) -> None:
        self.lake = lake
        self.contract = contract(name)
        self.path = lake.root / "store" / name
        self._partitions = [pl.lit(lake.stream).alias("stream"), *partitions]

    def opened(self) -> DeltaTable | None:
        """The table as it is now, with every stream's rows, or None if nothing was ever written to it."""
        return self.lake.store.delta_table(self.path)

    def snapshot(self) -> tuple[int, list[LakePath]]:
        """The table's version and its live files. A glob would also see those that edits have replaced."""
        return self.lake.store.delta_files(self.path, self.lake.stream)

    def files(self) -> list[LakePath]:
        return self.snapshot()[1]

    def scan(self, files: Sequence[LakePath] | None = None) -> pl.LazyFrame:
        return scan_parquet(self.files() if files is None else files, self.contract.polars_schema)

    def upsert(self, rows: pl.DataFrame | Sequence[Mapping[str, Any]]) -> None:
        """Adds rows, replacing those with the same key. Among the rows given, the last of a key wins."""
        if not isinstance(rows, pl.DataFrame):
            rows = self.contract.frame(rows)
        if rows.height:
            with self.writing():
                self.merge(self.contract.conform(rows).unique(self.contract.key, keep="last", maintain_order=True))

    def delete(self, keys: pl.DataFrame) -> None:
        if keys.height and self.files():
            with self.writing():
                self.remove(keys)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """The lease that `append`, `merge` and `remove` need, since a Delta commit does not keep keys unique."""
        with self.lake.lease(self.contract.name, all_streams=True):
            try:
                with self.lake.store.explained(self.path):
                    yield
            except DeltaError as error:
                raise LakeError(f"Cannot write {self.path}: {error}") from error

    def append(self, rows: pl.DataFrame) -> None:
        names = [column.meta.output_name() for column in self._partitions]
        target, data = self.lake.store.delta_target(self.path), self._described(self._gated(rows))
        write_deltalake(**target, data=data, partition_by=names, mode="append", **self._committing())

    def merge(self, rows: pl.DataFrame, within: str = "true") -> None:
        """`within` is SQL on `stored`, and spares the partitions that cannot hold a match."""
        if table := self.opened():
            matching = self._matching(table, self._gated(rows), within)
            matching.when_matched_update_all().when_not_matched_insert_all().execute()
        else:
            self.append(rows)

    def remove(self, keys: pl.DataFrame, within: str = "true") -> None:
        if table := self.opened():
            self._matching(table, keys.select(self.contract.key).unique(), within).when_matched_delete().execute()

    def add_new_columns(self) -> None:
        """Those that the contract has gained. No file is written again, so older files lack them."""
        if table := self.opened():
            known = {field.name for field in table.schema().fields}
            if new := [each for each in Schema.from_arrow(self.contract.arrow_schema).fields if each.name not in known]:
                with self.writing():
                    table.alter.add_columns(new)

    def change_types(self) -> None:
        """To those that the contract has now. Delta allows that only by writing every stream's rows again."""
        if not (table := self.opened()):
            return
        stored, wanted = pl.Schema(table.schema().to_arrow()), self.contract.polars_schema
        if any(stored.get(name, kind) != kind for name, kind in wanted.items()):
            with self.writing():
                rows = pl.DataFrame(QueryBuilder().register("old", table).execute("SELECT * FROM old").read_all())
                data = self._described(rows.cast({name: wanted[name] for name in stored if name in wanted}))
                write_deltalake(table, data, mode="overwrite", schema_mode="overwrite", **self._committing())

    def remove_where(self, condition: str) -> int:
        """`condition` is SQL. Returns the number of rows removed."""
        if not (table := self.opened()):
            return 0
        done = table.delete(f"stream = '{self.lake.stream}' AND {condition}", **self._committing())
        return int(done["num_deleted_rows"] or 0)

    def replace(self, old: pl.DataFrame, new: pl.DataFrame, within: str = "true") -> None:
        """Removes the `old` rows and merges the `new` ones, in one commit."""
        if new.is_empty():
            if old.height:
                self.remove(old, within)
        elif table := self.opened():
            gone = old.join(new, on=self.contract.key, how="anti").with_columns(*self._partitions, is_gone=True)
            rows = pl.concat([self._gated(new).with_columns(is_gone=False), gone])
            matching = self._matching(table, rows, within).when_matched_delete("given.is_gone")
            matching = matching.when_matched_update_all(except_cols=["is_gone"])
            matching.when_not_matched_insert_all("NOT given.is_gone", except_cols=["is_gone"]).execute()
        else:
            self.append(new)

    def _committing(self) -> dict[str, Any]:
        return {"writer_properties": WRITER, **self.lake.store.delta_commit(self.path)}

    def _described(self, rows: pl.DataFrame) -> pa.Table:
        table = rows.to_arrow(compat_level=pl.CompatLevel.newest())
        return pa.Table.from_arrays(table.columns, schema=described(table.schema, self.contract))

    def _gated(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows with their partition columns, which Delta needs. So no write can go around the gate."""
        gates.gate(self.lake, self.contract.name, rows)
        return rows.with_columns(self._partitions)

    def _matching(self, table: DeltaTable, rows: pl.DataFrame, within: str) -> TableMerger:
        same_key = [f'stored."{name}" = given."{name}"' for name in self.contract.key]
        condition = " AND ".join([f"stored.stream = '{self.lake.stream}'", within, *same_key])
        return table.merge(
            rows.to_arrow(), condition, source_alias="given", target_alias="stored", **self._committing()
        )
