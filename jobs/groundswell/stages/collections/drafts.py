"""Writes the files of many collections and days from one run of sorted rows."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

import polars as pl

from groundswell.lake.contracts import contract
from groundswell.lake.gates import Evidence, evidence
from groundswell.lake.results import draft_writer
from groundswell.paths import LakePath
from groundswell.runtime.partitions import draft_file
from groundswell.runtime.spilling import scan_spilled, spill


def write_drafts(table: str, pieces: Iterable[pl.DataFrame], folder: LakePath) -> list[Evidence]:
    """Each file's rows come together and in order, and may run on from one piece into the next."""
    terms, proofs = contract(table), []

    def parts() -> Iterator[tuple[tuple[Any, ...], pl.DataFrame]]:
        for piece in map(terms.conform, pieces):
            proofs.append(evidence(table, piece))
            # Slices would take up to twice as long to write.
            keyed = piece.with_columns(_name="collection", _day=pl.col(terms.time or "").dt.date())
            yield from keyed.partition_by("_name", "_day", as_dict=True, include_key=False).items()

    with draft_writer() as write_draft:
        for (name, day), own in groupby(parts(), itemgetter(0)):
            write_draft(_joined(map(itemgetter(1), own), folder), draft_file(folder, table, day, name))
    return proofs


def _joined(parts: Iterator[pl.DataFrame], folder: LakePath) -> pl.DataFrame | pl.LazyFrame:
    """All but the first wait in staging."""
    first, rest = next(parts), [spill(part, folder, is_packed=True) for part in parts]
    return pl.concat([first.lazy(), scan_spilled(*rest)]) if rest else first
