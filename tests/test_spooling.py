import polars as pl
import pytest

from groundswell import spooling
from groundswell.spooling import Spool, in_order, regrouped

ROWS = pl.select(n=pl.int_range(3_000).shuffle(0)).with_columns(kind=pl.col("n") % 3, name=pl.format("é{}", "n"))


def test_a_spool_gives_its_values_back_as_often_as_asked():
    spool = Spool(["a", ["b"], None])
    assert spool[1] == ["b"]
    spool.append(4)
    assert list(spool) == list(spool) == ["a", ["b"], None, 4]


def test_each_bucket_keeps_the_order_of_its_rows():
    buckets = regrouped(ROWS.iter_slices(700), pl.col("kind"))
    assert [own.rows() for own in buckets] == [ROWS.filter(kind=kind).rows() for kind in range(3)]


@pytest.mark.parametrize("rows", [ROWS, ROWS.sort("kind", "name")])
def test_rows_are_sorted_in_pieces_of_about_the_size_allowed(rows, monkeypatch):
    monkeypatch.setattr(spooling, "BYTES_A_PIECE", ROWS.estimated_size() // 3)
    pieces = list(in_order(rows.iter_slices(100), ["kind", "name"]))
    assert pl.concat(pieces).equals(ROWS.sort("kind", "name"))
    assert max(map(len, pieces)) < ROWS.height / 4


def test_mapping_ahead_keeps_the_order_and_takes_few_values_early():
    values = iter(range(10))
    doubled = spooling.mapped_ahead(lambda value: 2 * value, values)
    assert next(doubled) == 0
    skipped = next(values)
    assert skipped == spooling.N_AHEAD + 1
    assert list(doubled) == [2 * value for value in range(1, 10) if value != skipped]


def test_columns_on_disk_are_the_frames_joined_even_if_there_are_no_rows():
    numbers = ROWS.select("n", is_even=pl.col("n") % 2 == 0)
    assert pl.DataFrame(spooling.on_disk(numbers[part] for part in (slice(7), slice(0), slice(7, None)))).equals(
        numbers
    )
    assert pl.DataFrame(spooling.on_disk([numbers.clear()])).schema == numbers.schema
