import polars as pl
import pytest

from groundswell.lake.contracts import contract
from groundswell.lake.forgotten import Forgotten
from groundswell.lake.posts import KEY_HASH, STAND_IN
from groundswell.lake.results import ResultTable, read_slice, write_slice
from groundswell.ops.maintenance import ChangeLog, rows
from groundswell.ops.maintenance.erased import Erased
from groundswell.ops.maintenance.tables import erase_results
from support.posts import at

COLUMNS = dict.fromkeys(["id", "cites"], pl.String)


def stories(*pairs):
    return pl.DataFrame(pairs, COLUMNS, orient="row").with_columns(source=pl.lit("it"), cites_source=pl.lit("it"))


@pytest.fixture
def erased():
    deleted = stories(("gone", None)).select(KEY_HASH)
    return Erased(Forgotten(contract("forgotten").empty()), deleted["post"], deleted.with_columns(source=0).clear())


@pytest.mark.parametrize("bytes_at_once", [1, 45, 1000])
def test_each_file_has_its_own_count_in_any_batch(monkeypatch, erased, bytes_at_once):
    monkeypatch.setattr(rows, "BYTES_AT_ONCE", bytes_at_once)
    files = {
        "empty": stories(),
        "clean": stories(("a", None), ("b", "a")),
        "both": stories(("gone", "gone"), ("c", "gone"), ("d", "c")),
        "all": stories(("gone", None)),
    }
    assert rows.n_erased(files.items(), erased) == {"empty": 0, "clean": 0, "both": 2, "all": 1}
    assert rows.cleaned(files["both"], erased).equals(stories(("c", STAND_IN), ("d", "c")))
    assert rows.cleaned(files["all"], erased).equals(files["empty"])


def test_files_of_few_but_long_rows_are_not_held_together(lake, monkeypatch):
    monkeypatch.setattr(rows, "BYTES_AT_ONCE", 25_000)
    paths = [ResultTable(lake, "candidates").file(at(hour)) for hour in range(5)]
    for path in paths:
        write_slice(pl.DataFrame({"text": ["x" * 10_000]}), path)
    assert list(rows.searched(lake, paths, ["text"], len, ChangeLog(dry_run=False))) == [2, 2, 1]


def test_damage_that_shows_only_in_the_search_does_not_keep_a_post_in_the_other_files(lake, erased):
    damaged, sound = (ResultTable(lake, "topics").file(at(hour)) for hour in range(2))
    for path, sources in ((damaged, ["it"]), (sound, ["it", "it"])):
        write_slice(contract("topics").frame([{"post_ids": ["a", "gone"], "post_sources": sources}]), path)
    erase_results(lake, erased, change_log := ChangeLog(dry_run=False))
    assert read_slice(sound)["post_ids"].to_list() == [["a"]]
    assert change_log.errors == [f"{damaged.relative_to(lake.root)} cannot be read, so nothing was erased from it."]
