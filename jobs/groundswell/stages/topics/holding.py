"""Holds the windows that fail a volume check, and tells the operator of them."""

import shlex
from datetime import timedelta
from typing import Any

import polars as pl

from groundswell.errors import GateError
from groundswell.lake import Lake
from groundswell.lake.gates import judge_volume, save_report
from groundswell.lake.ledger import Ledger
from groundswell.lake.seal import read_seal
from groundswell.lake.streams import Stream
from groundswell.stages.topics.plan import STAGE
from groundswell.stages.topics.staged import Staged
from groundswell.text.counts import counted
from groundswell.times import ALL_TIME, Grid, Period

WINDOWS_TOLD = 10


def judge_staged(staged: Staged) -> pl.DataFrame:
    """The staged ledger rows, with their gate results."""
    lake = staged.lake
    is_held, validation = judge_volume(lake, staged.ledger)
    rows = staged.ledger.with_columns(is_held=is_held, gate=pl.lit("passed"))
    if (held := rows.filter("is_held")).is_empty():
        return rows
    if staged.replaced:
        # A held window would keep a result of the old settings among those of the new.
        raise GateError(
            f"The gate stopped the new settings, so nothing was replaced. Outside their bounds:{_listed(held)}\n"
            "Change the volume settings, or unset them for this run, as in --set volume.min_posts="
        )
    command = _release_command(lake, held, staged.pin.as_settings().topics.stride)
    report = save_report(lake, STAGE, findings(held), validation, release=command)
    failed = held.with_columns(
        n_pairs=None,
        n_topics=None,
        state=pl.lit("failed"),
        gate=pl.lit("failed"),
        gate_report=pl.lit(report.relative_to(lake.root).as_posix()),
    )
    return pl.concat([rows.filter(~is_held), failed], how="vertical_relaxed").sort("window_start")


def held_windows(lake: Lake, period: Period = ALL_TIME) -> pl.DataFrame:
    """Their ledger rows. A sealed window can never be computed, so it no longer waits for anybody."""
    seal = read_seal(lake)
    is_unsealed = Period(seal.before if seal else None).holds(pl.col("window_start"))
    return Ledger(lake, STAGE).read(period).filter("is_held", is_unsealed)


def held_steps(stream: Stream) -> list[int]:
    """The steps of every held window. Their posts open no event and join no collection."""
    grid, held = Grid.of(stream.settings.topics), Ledger(stream.lake, STAGE).read().filter("is_held")
    return sorted({grid.step_at(start) + later for start in held["window_start"] for later in range(grid.span)})


def raise_if_held(stream: Stream, period: Period) -> None:
    """For the end of a run, since everything else goes on around a held window."""
    if (held := held_windows(stream.lake, period)).height:
        report = stream.lake.root / held.sort("computed_at")["gate_report"][-1]
        raise GateError(f"{describe_held(stream, held)}\nReport: {report}", report)


def describe_held(stream: Stream, held: pl.DataFrame) -> str:
    return (
        f"The gate holds {counted(held.height, 'window')} of '{STAGE}', where any earlier result stands:"
        f"{_listed(held)}\nIf the posts are as they should be, run:\n"
        f"  {_release_command(stream.lake, held, stream.settings.topics.stride)}"
    )


def findings(held: pl.DataFrame) -> list[str]:
    lines = [_finding(row) for row in held.head(WINDOWS_TOLD).to_dicts()]
    if held.height > WINDOWS_TOLD:
        lines.append(f"and {held.height - WINDOWS_TOLD:,} more, up to {held['window_start'][-1]:%Y-%m-%d %H:%M} UTC")
    return lines


def _finding(row: dict[str, Any]) -> str:
    if row["n_posts"] < (row["min_posts"] or 0):
        bound = f"below the floor of {row['min_posts']:,}"
    else:
        bound = f"above the ceiling of {row['max_posts']:,}"
    usual = f"; usually {row['n_usual']:,}" if row["n_usual"] else ""
    released = f"; released earlier with {row['n_released']:,}" if row["released_at"] else ""
    return f"{row['window_start']:%Y-%m-%d %H:%M} UTC has {counted(row['n_posts'], 'post')}, {bound}{usual}{released}"


def _listed(held: pl.DataFrame) -> str:
    return "".join(f"\n  - {finding}" for finding in findings(held))


def _release_command(lake: Lake, held: pl.DataFrame, stride: timedelta) -> str:
    start, end = held["window_start"][0], held["window_start"][-1] + stride
    times = [f"{time:%Y-%m-%dT%H:%M:%S}".removesuffix(":00") for time in (start, end)]
    where = ["--lake", str(lake.root), "--stream", lake.stream]
    return shlex.join(["groundswell", "release", *where, "--from", times[0], "--to", times[1], "--reason", "WHY"])
