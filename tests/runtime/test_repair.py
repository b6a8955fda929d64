"""Results are computed again on the operator's word, and when their files are lost."""

import shutil
from itertools import cycle

import polars as pl
import pytest

from groundswell import Groundswell
from groundswell.errors import GateError, LakeError
from groundswell.lake import Lake
from groundswell.lake.ledger import Ledger
from groundswell.lake.posts import PostStore
from groundswell.lake.query.tables import read_table
from groundswell.lake.results import ResultTable
from groundswell.lake.seal import seal_folder
from groundswell.lake.streams import Stream
from groundswell.ops.maintenance import forget
from groundswell.runtime.engines import LocalEngine
from groundswell.stages import pipeline
from groundswell.stages.registry import stage, stage_names
from groundswell.times import Period
from support.collecting import quick_gates  # noqa: F401
from support.disk import holding
from support.frozen import thaw
from support.happenings import chatter
from support.lakes import assert_same_tables
from support.posts import at, frame


def recomputed(before, after):
    """The start of the first window that each stage has computed since."""
    old, new = (read_table(lake, "ledger") for lake in (before, after))
    return dict(new.join(old, on="run_id", how="anti").group_by("stage").min()["stage", "window_start"].rows())


def test_force_recomputes_the_range_and_stages_given(computed, copy):
    lake = Lake.open(copy.settings)
    copy.run(start=at(24), only="collections,seeds", force=True)
    # A collection's daily lists are made together.
    assert recomputed(computed, lake) == {"collections": at(0), "seeds": at(24)}
    copy.run(force=True)
    assert recomputed(computed, lake) == dict.fromkeys(stage_names(), at(0)) | dict.fromkeys(
        ["topics", "stories", "events"], at(10)
    )
    assert_same_tables(computed, lake)
    assert not copy.pending()


def harm(path, way):
    content = path.read_bytes()
    if way == "deleted":
        path.unlink()
    else:
        flipped = content[: len(content) // 2] + bytes(byte ^ 1 for byte in content[len(content) // 2 :][:4])
        path.write_bytes({"cut": content[:-9], "emptied": b"", "overwritten": flipped + content[len(flipped) :]}[way])


WAYS = ("deleted", "cut", "emptied", "overwritten")


@pytest.mark.parametrize("share", range(3))
def test_lost_and_damaged_files_are_listed_and_rebuilt_by_any_run(computed, copy, share):
    """Each case harms a third of the files, so every file is harmed once, beside whole ones."""
    lake = Lake.open(copy.settings)
    files = read_table(lake, "result_files")
    assert set(files["stage"]) == set(stage_names())
    assert set(files.filter(pl.col("table_name").is_null())["stage"]) == {"stories", "events"}
    for name, way in zip(files["path"][share::3], cycle(WAYS)):
        harm(lake.root / name, way)
    listed = pl.DataFrame(copy.pending()).filter(pl.col("reason").str.starts_with("to be rebuilt"))
    assert set(listed["stage"]) == set(files["stage"][share::3])
    assert "Repaired" in copy.run(start=at(26), end=at(27)).messages[0]
    assert_same_tables(computed, lake)
    assert not copy.pending()


def test_a_file_with_other_rows_is_noticed_by_a_later_stages_task(computed, copy):
    stream = Stream.open(copy.settings)
    first, second, *_ = ResultTable(stream.lake, "candidates").files()
    second.write_bytes(first.read_bytes())
    (stream.lake.folder("tables", "collections") / "collections.parquet").unlink()
    assert "was damaged" in pipeline.advance("seeds", stream, Period(), LocalEngine())
    assert_same_tables(computed, stream.lake)


def test_damaged_caches_and_records_change_no_row(computed, copy, tmp_path):
    lake, twin = Lake.open(copy.settings), Groundswell(shutil.copytree(computed.root, tmp_path / "twin"))
    own = ("cache/**/*.*", "ledger/*/seeds*", "ledger/*/events*", "streams/*/result_files/topics*")
    for path, way in zip(sorted(path for each in own for path in lake.root.glob(each)), cycle(WAYS[:0:-1])):
        harm(path, way)
    for each in (copy, twin):
        PostStore(Lake.open(each.settings)).upsert(frame(chatter([27])))
        each.run()
    assert_same_tables(Lake.open(twin.settings), lake)


def test_erasing_is_no_damage_and_hides_none(copy):
    lake = Lake.open(copy.settings)
    harm(ResultTable(lake, "collection_posts").files()[0], "cut")
    Groundswell(settings={"maintain.recompute": False}).forget("witness1")
    stream = Stream.open(copy.settings)
    assert {name: stage(name).losses(stream) for name in stage_names()} == dict.fromkeys(stage_names(), ([], []))
    assert not holding(lake.root / "tables", "'witness1'")["'witness1'"]


def test_a_sealed_result_that_is_lost_is_told_until_it_is_given_up(tmp_path):
    thaw(2, tmp_path)
    old = Groundswell(stream="old")
    old.run(only="topics")
    harm(path := ResultTable(Lake.open(old.settings), "pairs").files()[0], "cut")
    with pytest.raises(LakeError, match=r"pairs/.* is damaged. That cannot be rebuilt.*--only topics --force --to"):
        old.run(only="topics")
    path.unlink()
    assert "is missing. That cannot be rebuilt" in old.run(only="topics").messages[0]
    assert "Given up" in old.run(only="topics", force=True).messages[0]
    assert old.run(only="topics").messages == ["Topics: nothing to compute."]


def test_damaged_sealed_results_do_not_keep_a_forgotten_author_in_the_others(tmp_path):
    thaw(2, tmp_path)
    old = Groundswell(stream="old", settings={"maintain.recompute": False})
    lake = Lake.open(old.settings)
    damaged = [ResultTable(lake, table).files()[0] for table in ("collection_posts", "stories")]
    for path in [*damaged, *seal_folder(lake).glob("*.stories")]:
        harm(path, "cut")
    (lake.folder("report") / "index.html").parent.mkdir(parents=True)
    (lake.folder("report") / "index.html").touch()
    assert sum("cannot be read, so nothing was erased" in error for error in forget(old.settings, "u7").errors) == 3
    for path in damaged:
        path.unlink()
    assert all("u7" not in read_table(lake, table)["author"] for table in ("posts", "collection_posts"))


def test_a_faulty_row_does_not_enter_the_ledger(copy):
    ledger = Ledger(Lake.open(copy.settings), "topics")
    before = ledger.read()
    with pytest.raises(GateError, match="stopped 'ledger'"):
        ledger.record(before.with_columns(state=pl.lit("finished")))
    assert ledger.read().equals(before)
