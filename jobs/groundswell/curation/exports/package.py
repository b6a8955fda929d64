"""Writes a night's folder from its matrix."""

import hashlib
import json
from collections import Counter
from contextlib import suppress
from datetime import date
from functools import partial
from typing import Any

import polars as pl

from groundswell.curation.exports.formats import (
    ExportFormat,
    SeedList,
    added_files,
    details,
    is_too_long_to_nominate,
    list_files,
    load_formats,
)
from groundswell.curation.exports.matrix import TABLE, Facts, write_matrix
from groundswell.curation.exports.store import MANIFEST, MATRIX, POINTER, ExportStore
from groundswell.curation.exports.urgency import most_urgent_first
from groundswell.curation.exports.wacz import write_wacz
from groundswell.errors import SettingsError
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.files import copy, remove_tree
from groundswell.paths import LakePath
from groundswell.text.spreadsheets import as_csv
from groundswell.text.urls.shorteners import SHORTENERS

WACZ = "pages.wacz"
RESERVED = (MANIFEST, MATRIX, WACZ, POINTER.lower(), "retractions.csv", "dropped.csv", "delta", "collections")


def write_night(folder: LakePath, lake: Lake, matrix: pl.DataFrame, facts: Facts) -> dict[str, Any]:
    """Returns the manifest. The same matrix and facts give the same files."""
    manifest, formats = facts.model_dump(mode="json"), load_formats(facts.export_settings.formats)
    write_lists = partial(_write_lists, facts=facts, formats=formats)
    job = f"{facts.stream}-{facts.night}"
    frequencies = {name: known.crawl_frequency for name, known in facts.collections.items()}
    seeds = (
        contract(TABLE)
        .conform(matrix)
        .with_columns(crawl_frequency=pl.col("collection").replace_strict(frequencies, return_dtype=pl.String))
    )
    counts = write_lists(folder, seeds, job, is_merged=True)
    parts = seeds.partition_by("collection", as_dict=True)
    for name, known in manifest["collections"].items():
        # An open collection has its folder even when it is empty, since a crawler may be reading it every night.
        if (name,) in parts or not known["is_closed"]:
            rows = parts.get((name,), seeds.clear())
            known |= write_lists(folder / "collections" / name, rows, f"{job}-{name}", is_merged=False)
    counts["n_pages_in_wacz"] = write_wacz(folder / WACZ, lake, matrix, facts)
    counts["n_held"] = facts.n_held
    listed = matrix.filter(status="listed")["url"]
    counts["n_shared"] = listed.filter(listed.is_duplicated()).n_unique()
    counts["n_short_links"] = matrix.filter(pl.col("domain").is_in(SHORTENERS), status="listed")["url"].n_unique()
    outside = matrix.filter(pl.col("status") == "outside_remit", ~anywhere(pl.col("status") == "listed"))
    counts["n_outside_remit"] = outside["url"].n_unique()
    manifest["outside_remit"] = dict(Counter(outside.unique("url", maintain_order=True)["why_not"]).most_common())
    write_matrix(folder / MATRIX, matrix, facts)
    files = [_described(path, folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    manifest |= {"is_final": facts.is_final, "counts": counts, "files": files}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
    return manifest


def copy_if_intact(store: ExportStore, night: date, folder: LakePath) -> dict[str, Any] | None:
    """Returns the manifest, if every file of the published night still agrees with it."""
    with suppress(FileNotFoundError, ValueError):
        published = store.folder_of(night)
        manifest: dict[str, Any] = json.loads((published / MANIFEST).read_bytes())
        if all(_described(published / file["path"], published) == file for file in manifest["files"]):
            for name in (*(file["path"] for file in manifest["files"]), MANIFEST):
                copy(published / name, folder / name)
            return manifest
    return None


def rewrite_night(folder: LakePath, lake: Lake, matrix: pl.DataFrame, facts: Facts) -> None:
    """For an erasure, which must not fail because a user's format is broken or no longer installed."""
    try:
        write_night(folder, lake, matrix, facts)
    except SettingsError:
        remove_tree(folder)
        settings: dict[str, Any] = facts.settings | {"export": facts.settings["export"] | {"formats": []}}
        write_night(folder, lake, matrix, facts.model_copy(update={"settings": settings}))


def is_in_delta(*, is_merged: bool) -> pl.Expr:
    """Of listed seeds. The merged delta leaves out what any collection had last night, unless it was missed."""
    change = pl.col("change")
    is_known = anywhere(change.is_in(["kept", "captured"])) | (pl.col("was_listed") & is_merged)
    return ~is_known | anywhere(change == "retried")


def anywhere(condition: pl.Expr) -> pl.Expr:
    return condition.any().over("url")


def _write_lists(
    folder: LakePath, rows: pl.DataFrame, job: str, *, facts: Facts, formats: dict[str, ExportFormat], is_merged: bool
) -> dict[str, int]:
    """Among several collections, a URL is new or gone only if it is so for all."""
    is_listed, change = pl.col("status") == "listed", pl.col("change")
    listed = rows.filter(is_listed).sort(*most_urgent_first(), "position", "collection")
    delta = listed.filter(is_in_delta(is_merged=is_merged))
    retracted = rows.filter(change == "retracted", ~anywhere(is_listed))
    dropped = rows.filter(change == "dropped", ~anywhere(is_listed))

    def files_of(seeds: pl.DataFrame, name: str) -> dict[str, bytes]:
        scope = facts.export_settings.scope
        own = list_files(seeds, name, scope, facts.collections)
        if formats and seeds.height:
            distinct = details(seeds).unique("url", keep="first", maintain_order=True)
            own |= added_files(formats, SeedList(name, distinct, scope, facts.collections), {*own, *RESERVED})
        return own

    # These two are never plain lists, so that no `*.txt` can hand them to a crawler.
    files = {
        "retractions.csv": as_csv(retracted.select("url", "collection", reason="status")),
        "dropped.csv": as_csv(dropped.select("url", "collection", reason="status")),
        **files_of(listed, job),
        **{f"delta/{name}": content for name, content in files_of(delta, f"{job}-delta").items()},
    }
    (folder / "delta").mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    counted = {
        "n_seeds": listed,
        "n_added": delta.filter(~anywhere(change == "retried")),
        "n_retried": delta.filter(change == "retried"),
        "n_retracted": retracted,
        "n_dropped": dropped,
        "n_over_budget": rows.filter(pl.col("status") == "over_budget", ~anywhere(is_listed)),
        "n_too_long_to_nominate": listed.filter(is_too_long_to_nominate()),
    }
    return {name: seeds["url"].n_unique() for name, seeds in counted.items()}


def _described(path: LakePath, folder: LakePath) -> dict[str, object]:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return {"path": path.relative_to(folder).as_posix(), "bytes": path.stat().st_size, "sha256": digest}
