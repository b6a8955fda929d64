"""Erases from store tables and result files."""

from functools import partial

import polars as pl

from groundswell.curation.exports.matrix import TABLE
from groundswell.curation.review.verdicts import stored_decisions
from groundswell.lake import Lake
from groundswell.lake.contracts import contract, table_names
from groundswell.lake.delta import StoreTable
from groundswell.lake.manifests import amending
from groundswell.lake.query.tables import table_files
from groundswell.lake.results import read_slice, write_slice
from groundswell.lake.seal import read_seal, write_seal
from groundswell.ops.maintenance.change_log import ChangeLog
from groundswell.ops.maintenance.erased import Erased
from groundswell.ops.maintenance.locks import between_stages
from groundswell.ops.maintenance.rows import cleaned, n_erased, searched, telling_columns
from groundswell.paths import LakePath
from groundswell.runtime.records import Records
from groundswell.stages.collections.links.verdicts import FORGOTTEN
from groundswell.stages.collections.state import STAGE


def erase_stored_rows(lake: Lake, erased: Erased, change_log: ChangeLog) -> None:
    for name in _tables("store"):
        table, key = StoreTable(lake, name), contract(name).key
        files = ((path, table.scan([path]).select(telling_columns(name)).collect()) for path in table.files())
        counts = n_erased(files, erased)
        if change_log.record(lake, "erase", lake.folder("store", name), sum(counts.values())):
            with table.writing():
                # A writer may have replaced some of the files since they were counted.
                rows = table.scan([path for path in table.files() if counts.get(path, 1)]).collect()
                kept = cleaned(rows, erased)
                table.remove(rows.join(kept, on=key, how="anti"))
                if "accounts" in kept and (edited := kept.join(rows, on=[*key, "accounts"], how="anti")).height:
                    table.merge(edited.drop_nulls("accounts"))


def erase_results(lake: Lake, erased: Erased, change_log: ChangeLog) -> None:
    dirty: dict[LakePath, str] = {}
    for name in (name for name in _tables("tables") if name != TABLE):
        files, count = table_files(lake, name), partial(n_erased, erased=erased)
        for counts in searched(lake, files, telling_columns(name), count, change_log):
            dirty |= {path: name for path, n in counts.items() if change_log.record(lake, "erase", path, n)}
    if not dirty:
        return
    with between_stages(lake), amending(lake, dirty):
        _outdate_lists(lake, {path.stem for path, name in dirty.items() if name == "collection_posts"})
        for path in filter(lambda path: path.exists(), dirty):
            _rewrite(path, erased)


def _outdate_lists(lake: Lake, collections: set[str]) -> None:
    """A candidate's text is drawn from its collection's posts, and only making the lists again takes it out."""
    if (seal := read_seal(lake)) and (sealed := collections & seal.collections.keys()):
        for name in sealed:
            seal.collections[name]["lists"] = {}
        write_seal(lake, seal)
    records = Records(lake, STAGE)
    records.outdate({key: ["list"] for key in records.known if key.name in collections})


def _tables(storage: str) -> list[str]:
    return [name for name in table_names() if contract(name).storage == storage and telling_columns(name)]


def _rewrite(path: LakePath, erased: Erased) -> None:
    """A file with no rows left is kept, since the stage may still count on it."""
    write_slice(cleaned(read_slice(path), erased), path)


def reject_links_to_their_pages(lake: Lake, erased: Erased) -> None:
    """Once the lake had lost where such a link leads, it would be listed as one that was never fetched."""
    tried = StoreTable(lake, "resolutions").scan().filter(pl.col("link") != pl.col("url"))
    moved = tried.select("link", "link_key", "url", "n_tries", "tried_at").collect()
    links = moved.filter(erased.their_pages(moved["url"]), ~erased.their_pages(moved["link"]))
    if links.is_empty():
        return
    for table in ("decisions", "past_decisions"):
        decided = stored_decisions(lake, table).filter(pl.col("target_key").is_in(links["link_key"].implode()))
        StoreTable(lake, table).delete(decided.with_columns(target_key="stored_key"))
    StoreTable(lake, "resolutions").upsert(
        links.with_columns(url="link", state=pl.lit("rejected"), reason=pl.lit(FORGOTTEN))
    )
