import polars as pl
import pytest

from groundswell.runtime import batches
from groundswell.spooling import packed


def test_runs_stay_within_the_limit_unless_one_item_exceeds_it():
    assert list(packed([9, 2, 3, 1, 0, 7], int, 5)) == [[9], [2, 3], [1, 0], [7]]


@pytest.mark.parametrize("whole_file_bytes", [0, 2_000, 10**9])
def test_parts_have_every_row_with_its_file(tmp_path, monkeypatch, whole_file_bytes):
    monkeypatch.setattr(batches, "PART_ROWS", 4)
    monkeypatch.setattr(batches, "WHOLE_FILE_BYTES", whole_file_bytes)
    sizes = [3, 0, 10, 1]
    files = [tmp_path / f"{place}.parquet" for place in range(len(sizes))]
    for path, size in zip(files, sizes, strict=True):
        pl.select(n=pl.int_range(size), unread=1, name=pl.lit(path.stem)).write_parquet(path, row_group_size=6)
    parts = list(batches.read_in_parts(files, ["name", "n"]))
    assert pl.concat(parts).rows() == [(str(file), n, file) for file, size in enumerate(sizes) for n in range(size)]
    assert max(part.height for part in parts) == 4
