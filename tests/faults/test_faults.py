"""A few of the trials that benchmarks/faults.py runs by the hundred."""

import random

import polars as pl
import pytest

from groundswell.app.cli.main import main
from groundswell.errors import LakeError
from groundswell.lake.seal import read_seal
from groundswell.ops.maintenance import erasure
from support.disk import holding
from support.faults.steps import ERASED_WORDS, THEIR_WORD, lake_at
from support.faults.trials import copy, fill_disk, kill, random_moment, undisturbed
from support.faults.victims import Moment, may_mount, victims_in
from support.lakes import derived_rows, derived_tables

EDITS = "ingest of edits and a deletion"


@pytest.fixture(scope="module")
def victims(tmp_path_factory):
    with victims_in(tmp_path_factory.mktemp("victims")) as started:
        yield started


@pytest.fixture(scope="module")
def steps(victims, tmp_path_factory):
    return undisturbed(victims, tmp_path_factory.mktemp("steps"))


def test_every_step_has_work_to_lose(steps):
    assert all(step.states[0] != step.states[-1] for step in steps.values())
    last = steps["maintain"]
    assert all(rows.height for rows in derived_rows(lake_at(last.before), derived_tables()).values())
    assert all(holding(last.before, *ERASED_WORDS).values())
    assert read_seal(lake_at(last.after))


def test_the_reader_notices_a_doubled_cut_or_missing_slice(steps, tmp_path):
    step = steps["next export"]
    root = copy(step.before, tmp_path / "lake")
    file = min(root.glob("tables/topics/**/*.parquet"))
    (twin := file.with_name("twin.parquet")).write_bytes(file.read_bytes())
    with pytest.raises(AssertionError, match="doubled"):
        step.assert_whole(root)
    twin.unlink()
    pl.read_parquet(file).head(-1).write_parquet(file)
    with pytest.raises(AssertionError, match="neither old nor new"):
        step.assert_whole(root)
    file.unlink()
    with pytest.raises(AssertionError, match="neither old nor new"):
        step.assert_whole(root)


@pytest.mark.parametrize("name", ["first ingest", EDITS, "run after late posts", "next export", "maintain"])
def test_a_kill_at_a_seeded_change(victims, steps, tmp_path, name):
    moment = Moment(random_moment(steps[name].ending, random.Random(name)).change or 1)
    assert kill(victims, steps[name], moment, tmp_path).was_killed


def test_a_run_killed_after_its_last_slice_still_completes_the_ledger(victims, steps, tmp_path):
    step = steps["first run"]
    # The last change is the stage's timing, and the one before it the ledger.
    assert kill(victims, step, Moment(len(step.ending.changes) - 2), tmp_path).was_killed


def test_maintenance_removes_what_a_killed_first_ingest_had_read(victims, steps, tmp_path):
    command = steps["first ingest"].on(root := tmp_path / "new" / "lake")
    assert victims.run(command, Moment(1)).was_killed
    victims.complete(command)
    assert any("staging" in name for name in holding(tmp_path, THEIR_WORD)[THEIR_WORD])
    victims.complete(["maintain", "--now", "--lake", root])
    assert all(name.startswith("new/lake/store/") for name in holding(tmp_path, THEIR_WORD)[THEIR_WORD])


def test_a_first_ingest_leaves_someone_elses_staging_folder_alone(steps, tmp_path, capsys):
    (own := tmp_path / "staging" / "2019").mkdir(parents=True)
    assert main(list(map(str, steps["first ingest"].on(tmp_path)))) == 1
    assert "is not a lake" in capsys.readouterr().err
    assert own.exists()


def test_nothing_is_sealed_while_it_counts_an_erased_post(steps, tmp_path, monkeypatch):
    def busy(*_):
        raise LakeError("Another process is writing topics.")

    monkeypatch.setattr(erasure, "_recompute", busy)
    root = copy(steps["maintain"].before, tmp_path / "lake")
    assert main(list(map(str, steps["maintain"].on(root)))) == 1
    assert not read_seal(lake_at(root))


@pytest.mark.parametrize(
    ("name", "change", "kb_free"),
    [
        *[(name, 0, kb) for name in ("first ingest", "next export") for kb in (0, 24)],
        *[(EDITS, change, 0) for change in (3, 5)],
        ("run after late posts", 0, 100),
        ("maintain", 0, 0),
    ],
)
def test_a_full_disk(victims, steps, tmp_path, name, change, kb_free):
    if not may_mount(tmp_path):
        pytest.skip("this user may not mount a small disk with `unshare`")
    assert fill_disk(victims, steps[name], Moment(change), kb_free << 10, tmp_path).status == 1
