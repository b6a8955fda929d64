import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

import pytest

from groundswell.errors import LakeError
from groundswell.lake import Lake
from groundswell.lake.s3 import leases
from groundswell.lake.store.base import pause

HOLDER = """
import sys
from groundswell.config import load_settings
from groundswell.errors import LakeError
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
import polars as pl

lake = Lake.open(load_settings(overrides={"lake.path": sys.argv[1], "lake.lease_expiry": "2s"}))
table = StoreTable(lake, "tombstones")
row = table.contract.conform(pl.DataFrame({"source": ["s"], "id": ["1"]}))
with lake.lease("topics"):
    print("held", flush=True)
    input()
    for write in (lambda: (lake.root / "result.txt").write_text("stale"), lambda: table.append(row)):
        try:
            write()
        except LakeError as error:
            print(error)
"""


@contextmanager
def held_elsewhere(lake):
    command = [sys.executable, "-c", HOLDER, str(lake.root)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        try:
            assert holder.stdout.readline() == "held\n"
            yield holder
        finally:
            holder.kill()


def test_writers_take_turns(lake):
    (counter := lake.root / "counter.txt").write_text("0")

    def add_one(_):
        with lake.lease("counter"):
            counter.write_text(str(int(counter.read_text()) + 1))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add_one, range(30)))
    assert counter.read_text() == "30"


def test_a_stalled_holder_is_replaced_and_then_writes_nothing(lake):
    with held_elsewhere(lake) as holder:
        holder.send_signal(signal.SIGSTOP)
        with lake.lease("topics"):
            (lake.root / "result.txt").write_text("fresh")
            holder.send_signal(signal.SIGCONT)
            said, _ = holder.communicate("\n", timeout=60)
            # Nor has it given back a lease that is no longer its own.
            with (
                pytest.raises(LakeError, match="Another process"),
                replace(lake, lease_wait=timedelta(0)).lease("topics"),
            ):
                pass
    assert said.count("took over writing topics") == 2
    assert (lake.root / "result.txt").read_text() == "fresh"
    assert not (lake.root / "store").exists()


def test_heartbeats_keep_a_lease_past_its_expiry(lake):
    brief = replace(lake, lease_expiry=timedelta(seconds=3), lease_wait=timedelta(seconds=6))
    with brief.lease("topics"), pytest.raises(LakeError, match="Another process is writing"), brief.lease("topics"):
        pass


def test_a_dead_holders_lease_is_free_even_to_one_who_will_not_wait(lake):
    dead = leases.Lease(lake.root, lake.folder("leases") / "expand.lock", timedelta(seconds=0.1))
    assert dead.acquire(timedelta(0), pause)
    time.sleep(2.2)
    with replace(lake, lease_wait=timedelta(0)).lease("expand"), pytest.raises(LakeError, match="took over"):
        dead.confirm()


def test_a_put_whose_answer_was_lost_does_not_cost_the_lease(lake, monkeypatch):
    put_if, lease = leases._put_if, leases.Lease(lake.root, lake.root / "a.lock", timedelta(minutes=1))
    assert lease.acquire(timedelta(0), pause)

    def repeated_once(*arguments):
        monkeypatch.setattr(leases, "_put_if", put_if)
        assert put_if(*arguments)
        return put_if(*arguments)

    monkeypatch.setattr(leases, "_put_if", repeated_once)
    lease.confirm(0)
    assert not leases.Lease(lake.root, lake.root / "a.lock", timedelta(minutes=1)).acquire(timedelta(0), pause)


def test_a_server_that_ignores_conditions_gets_no_lake(settings, monkeypatch):
    monkeypatch.setattr(leases, "_put_if", lambda *_: "version")
    with pytest.raises(LakeError, match="does not honour"):
        Lake.open(settings, create=True)
    assert not Lake.exists(settings)
