"""Decodes Parquet in batches of a bounded size.

A value that is stored once may stand for every row, so the sizes that a file states do not tell what it decodes to.
"""

from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from groundswell.warc.bombs import FREE_BYTES, MOST_TIMES, check_expansion

BATCH_BYTES, BATCH_ROWS = 32 << 20, 200_000
VALUE_BYTES = 8


class ParquetBatches:
    def __init__(self, name: str, source: IO[bytes]) -> None:
        self._name, self._n_packed, self._n_decoded = name, source.seek(0, 2), 0
        options: dict[str, Any] = {"buffer_size": 1 << 20, "pre_buffer": False, "coerce_int96_timestamp_unit": "us"}
        self._file = pq.ParquetFile(source, **options)
        self._leaves = [self._file.schema.column(index) for index in range(self._file.metadata.num_columns)]
        self._undecoded = pq.ParquetFile(source, read_dictionary=[leaf.path for leaf in self._leaves], **options)
        self.names: list[str] = self._file.schema_arrow.names

    def read(self, names: list[str]) -> Iterator[pa.Table]:
        held, n_rows, n_bytes = [], 0, 0
        for rows in self._pieces(names):
            held.append(rows)
            n_rows, n_bytes = n_rows + rows.num_rows, n_bytes + rows.nbytes
            if n_rows >= BATCH_ROWS or n_bytes >= BATCH_BYTES:
                yield pa.Table.from_batches(held)
                held, n_rows, n_bytes = [], 0, 0
        if held:
            yield pa.Table.from_batches(held)

    def _pieces(self, names: list[str]) -> Iterator[pa.RecordBatch]:
        leaves = [index for index, path in enumerate(self._file.reader.column_paths) if path[0] in names]
        for group in range(self._file.num_row_groups):
            stated = self._file.metadata.row_group(group)
            self._check(stated.total_byte_size)
            row_bytes = sum(self._row_bytes(group, leaf) for leaf in leaves)
            row_bytes += stated.total_byte_size // max(stated.num_rows, 1) + 1
            for rows in self._file.iter_batches(min(BATCH_ROWS, BATCH_BYTES // row_bytes + 1), [group], names):
                rows.validate(full=True)
                decoded = rows.cast(pa.schema(map(_decoded, rows.schema)))
                self._n_decoded += decoded.nbytes
                self._check(0)
                yield decoded

    def _row_bytes(self, group: int, leaf: int) -> int:
        """What a row of one column may take, beyond what the file states."""
        column, stated = self._leaves[leaf], self._file.metadata.row_group(group)
        chunk, width = stated.column(leaf), max(column.length, VALUE_BYTES)
        if column.max_repetition_level:
            self._check(chunk.num_values * width)
        if "DELTA_BYTE_ARRAY" in chunk.encodings:
            # A value may repeat the one before it. These batches may grow to what the whole file may unpack to.
            return int(chunk.total_uncompressed_size * BATCH_BYTES // max(FREE_BYTES, MOST_TIMES * self._n_packed))
        if column.physical_type != "BYTE_ARRAY" or not any("DICTIONARY" in name for name in chunk.encodings):
            return int(width * chunk.num_values // max(stated.num_rows, 1))
        if not column.max_repetition_level:
            longest = (pc.max(lengths).as_py() or 0 for lengths, _ in self._dictionaries(group, leaf, 1))
            return int(next(longest, 0))
        # One row's list may be of any length, so its items are added up before any is decoded.
        sizes = (
            pc.sum(lengths.take(used)).as_py() or 0 for lengths, used in self._dictionaries(group, leaf, BATCH_ROWS)
        )
        self._check(n_bytes := sum(sizes))
        return int(n_bytes // max(stated.num_rows, 1))

    def _dictionaries(self, group: int, leaf: int, n_rows: int) -> Iterator[tuple[pa.Array, pa.Array]]:
        """For each batch, the lengths of the chunk's distinct values, and which of them its rows have."""
        for rows in self._undecoded.reader.iter_batches(n_rows, [group], [leaf]):
            values = rows.column(0)
            while pa.types.is_nested(values.type):
                values = values.field(0) if pa.types.is_struct(values.type) else values.values
            if pa.types.is_dictionary(values.type):
                yield pc.binary_length(values.dictionary), values.indices

    def _check(self, n_more: int) -> None:
        check_expansion(self._name, self._n_packed, self._n_decoded + n_more)


def _decoded(field: pa.Field) -> pa.Field:
    """Arrow's own dictionaries would hide their size too."""
    kind = field.type
    if pa.types.is_dictionary(kind):
        return field.with_type(kind.value_type)
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct(map(_decoded, kind)))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return field.with_type(pa.large_list(_decoded(kind.value_field)))
    return field
