"""Versions of a store table that follow its rows, not its files, so that compaction changes none of them."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import polars as pl

from groundswell.hashing import stable_hash
from groundswell.lake.cache import measured_once
from groundswell.lake.delta import StoreTable
from groundswell.lake.versions import PROVENANCE
from groundswell.paths import LakePath

MODULUS = 1 << 64


def versions_by_folder(table: StoreTable, files: Sequence[LakePath]) -> dict[str, str]:
    """A version for each partition of a snapshot, by its folder's name. Files never change, so each is read once."""
    unversioned, totals = dict.fromkeys(files, ""), Counter[str]()
    sums = measured_once(table.lake, table.contract.name, unversioned, partial(_sum_of_rows, table))
    for path, total in sums.items():
        totals[path.parent.name] += total
    return {folder: f"{total % MODULUS:x}" for folder, total in totals.items()}


def version_of(table: StoreTable) -> list[str]:
    return sorted(versions_by_folder(table, table.files()).values())


def _sum_of_rows(table: StoreTable, file: LakePath) -> int:
    """Free text is left out. A row whose text changes gets a new time as well."""
    terms = table.contract
    names = [name for name, column in terms.columns.items() if name in terms.key or "string" not in column.type]
    names = [name for name in names if name not in PROVENANCE]
    row = pl.concat_str(pl.col(names).to_physical().cast(pl.String).fill_null(""), separator="\n")
    return int(table.scan([file]).select(stable_hash(row).sum()).collect().item())
