"""Imports Groundswell once, and forks a process for each command that it is sent. It does no work of its own,
because the threads of Polars and Delta would not survive the fork.
"""

import gc
import itertools
import json
import os
import shutil
import signal
import sys
import threading
import time
import traceback
from importlib import import_module
from pathlib import Path

OWN = ("app.cli.main", "app.cli.summary", "ingest", "curation.exports", "ops.maintenance", "stages.stories.slices")
LOADED_LATE = (*(f"groundswell.{name}" for name in OWN), "pandas", "pyarrow.dataset", "scipy.linalg")


def shorten_gates():
    """To save time, Great Expectations sees only rows that a contract's checks suspect."""
    from groundswell.lake import contracts, gates
    from groundswell.lake.gates import verdict

    validate = verdict.validate

    def if_suspect(table, rows, validation):
        proof = gates.evidence(table, rows.select(list(contracts.contract(table).columns)))
        if any(proof.n_suspects.values()):
            validate(table, rows, validation)

    verdict.validate, gates.warm_up = if_suspect, lambda: None


def warm():
    from numba.core.registry import cpu_target

    from groundswell import validator
    from groundswell.lake import contracts

    validator.batch_definition() if "--whole-gates" in sys.argv else shorten_gates()
    for name in LOADED_LATE:
        import_module(name)
    import_module("groundswell.stages.registry").stage_names()
    for name in contracts.table_names():
        contracts.contract(name)
    cpu_target.target_context.refresh()
    gc.freeze()
    gc.disable()


def strike(pid, cpu_seconds):
    """The delay is in CPU time, so that a busy machine does not move the moment."""
    until = time.process_time() + cpu_seconds

    def wait_and_kill():
        while (left := until - time.process_time()) > 0:
            time.sleep(max(left / 2, 0.0005))
        os.kill(pid or os.getpid(), signal.SIGKILL)

    threading.Thread(target=wait_and_kill, daemon=True).start() if cpu_seconds else wait_and_kill()


def fill(filler, room):
    with filler.open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(filler).free - room)


def watch(order):
    """Counts renames, removals and Delta writes, each just before it happens. Change 0 is the command's start."""
    from groundswell.lake.delta import StoreTable

    numbers, committing = itertools.count(), StoreTable._committing

    def change(kind):
        number = next(numbers)
        os.write(log, f"{kind}\n".encode())
        if number == order["change"] and order["filler"]:
            fill(Path(order["filler"]), order["room"])
        elif number == order["change"]:
            strike(order["pid"], order["delay"])

    def audit(event, arguments):
        if event == "os.rename" and "__pycache__" not in (target := str(arguments[1])):
            if order["keep"] and "/tables/" in target:
                kept = Path(order["keep"], str(time.monotonic_ns()), target[target.index("tables/") :])
                kept.parent.mkdir(parents=True)
                shutil.copyfile(arguments[0], kept)
            change("rename")
        elif event == "os.remove" and str(arguments[0]).startswith("/") and os.path.lexists(arguments[0]):
            change("removal")

    log = os.open(order["changes"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    StoreTable._committing = lambda table: change("delta") or committing(table)
    sys.addaudithook(audit)
    change("start")


def carry_out(order):
    from groundswell.app.cli.main import main

    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(os.open(order["stderr"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    try:
        watch(order)
        os._exit(main(order["arguments"]))
    except BaseException:
        traceback.print_exc()
        os._exit(70)


if __name__ == "__main__":
    warm()
    for line in sys.stdin:
        if not (child := os.fork()):
            carry_out(json.loads(line))
        _, status, usage = os.wait4(child, 0)
        print(json.dumps([os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime]), flush=True)
