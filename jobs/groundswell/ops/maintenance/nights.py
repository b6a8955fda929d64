"""Erases from exported nights. Each is written again from its matrix, under the settings that were saved with it."""

from groundswell.curation.exports.matrix import TABLE, read_facts, read_matrix, write_matrix
from groundswell.curation.exports.package import rewrite_night
from groundswell.curation.exports.store import MATRIX, ExportStore
from groundswell.lake import Lake
from groundswell.lake.files import replacing
from groundswell.lake.query.tables import table_files
from groundswell.ops.maintenance.change_log import ChangeLog
from groundswell.ops.maintenance.erased import Erased
from groundswell.ops.maintenance.rows import cleaned, n_erased, telling_columns
from groundswell.paths import LakePath


def erase_from_nights(lake: Lake, erased: Erased, change_log: ChangeLog) -> None:
    store = ExportStore(lake)
    with lake.lease("export"):
        if not change_log.dry_run:
            store.remove_unfinished()
        kept = [version / MATRIX for version in store.kept_versions()]
        copies = {*table_files(lake, TABLE), *lake.folder("exports").glob(f"**/{MATRIX}")}
        matrices = ((path, read_matrix(path)[telling_columns(TABLE)]) for path in copies)
        counts = {path: n for path, n in n_erased(matrices, erased).items() if n}
        # An export that was killed may have left the table, or `latest`, with other rows than the night's folder.
        nights = {read_facts(path).night: n for path, n in counts.items() if path not in kept}
        dirty = {path: nights[night] for night, path in store.matrices().items() if night in nights}
        for path, n_rows in (dirty | {path: counts[path] for path in kept if path in counts}).items():
            _erase(store, path, n_rows, erased, change_log, is_current=path in dirty)


def _erase(
    store: ExportStore, path: LakePath, n_rows: int, erased: Erased, change_log: ChangeLog, *, is_current: bool
) -> None:
    matrix, facts = read_matrix(path), read_facts(path)
    rows = cleaned(matrix, erased)
    handed = matrix.filter(status="listed").join(rows, on="url", how="anti")["url"].unique().sort()
    remarks = (f"The night of {facts.night} listed {url}. Tell whoever collected it." for url in handed)
    change_log.remarks += [remark for remark in remarks if remark not in change_log.remarks]
    if not change_log.record(store.lake, "erase", path, n_rows):
        return
    if path.name != MATRIX:
        with replacing(path) as draft:
            write_matrix(draft, rows, facts)
        return
    with store.lake.staging(is_local=True) as folder:
        rewrite_night(folder, store.lake, rows, facts)
        if is_current:
            store.publish(facts.night, folder, keeps_replaced=False)
        else:
            store.rewrite(path.parent, folder)
