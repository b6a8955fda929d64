"""Records and removes decisions. A call stores all of its decisions, or none."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path

import polars as pl

from groundswell.config import Settings
from groundswell.curation.review.sheets import filled_rows
from groundswell.curation.review.targets import Target, target_of
from groundswell.curation.review.verdicts import (
    EVERY_COLLECTION,
    NO_COLLECTION,
    decisions_in_force,
    matches,
    redirects,
    stored_decisions,
    with_page_keys,
)
from groundswell.errors import InputError, suggestion
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.forgotten import Forgotten
from groundswell.lake.query.tables import open_for_reading, read_current, read_table

PAST_TENSE = {"accept": "accepted", "reject": "rejected", "pin": "pinned", "block": "blocked"}
SPELLINGS = (
    {word: decision for decision, past in PAST_TENSE.items() for word in (decision, past)}
    | dict.fromkeys(["yes", "y"], "accept")
    | dict.fromkeys(["no", "n"], "reject")
)
MOST_FAULTS = 20
SHOWN = ("decision", "kind", "target", "collection", "note")

Row = dict[str, str | None]


def decide(
    settings: Settings,
    decision: str,
    targets: str | Iterable[str],
    *,
    collection: str | None = None,
    as_domain: bool = False,
    note: str | None = None,
) -> pl.DataFrame:
    """Accepts, rejects, pins or blocks each URL or domain, in place of any decision on it for that collection.

    Returns the decisions, each with the `n_seeds` it bears on now and, if a block beats it, `blocked_by`.
    """
    lake = open_for_reading(settings)
    scope = scope_of(collection, collection_names(lake))
    return _record(lake, [_row(decision, target, scope, note) for target in _targets(targets, as_domain)])


def import_sheet(settings: Settings, file: str | PathLike[str], *, collection: str | None = None) -> pl.DataFrame:
    """As `decide`, for each filled-in row of a CSV, ODS or Excel file. `collection` is for rows that name none.

    A block is for all collections: the row's own is only where the curator saw the seed.
    """
    lake = open_for_reading(settings)
    known, faults = collection_names(lake), []
    rows: dict[tuple[str, str], tuple[str, Row]] = {}
    for place, cells in filled_rows(Path(file), settings):
        try:
            text = cells.get("url") or cells.get("target")
            target = target_of(text or cells.get("domain", ""), as_domain=not text)
            is_block = SPELLINGS.get(cells["decision"].casefold()) == "block"
            scope = EVERY_COLLECTION if is_block else scope_of(cells.get("collection", collection), known)
            row = _row(cells["decision"], target, scope, cells.get("note"))
        except InputError as error:
            faults.append(f"{place}: {error}")
            continue
        first_place, first = rows.setdefault((scope, target.target_key), (place, row))
        if first["decision"] != row["decision"]:
            faults.append(f"{place}: {row['decision']} contradicts {first_place}, which says {first['decision']}.")
    if faults:
        listed = "".join(f"\n  {fault}" for fault in faults[:MOST_FAULTS])
        raise InputError(f"Nothing was recorded, because {len(faults):,} of the rows in {file} cannot be used:{listed}")
    if not rows:
        raise InputError(f"{file} has no decision. Write accept, reject, pin or block in its decision column.")
    return _record(lake, [row for _, row in rows.values()])


def undo(
    settings: Settings, targets: str | Iterable[str], *, collection: str | None = None, as_domain: bool = False
) -> pl.DataFrame:
    """Removes the decisions made for `collection`, or those made for all collections, and returns them."""
    lake = open_for_reading(settings)
    scope, stored = scope_of(collection, collection_names(lake)), stored_decisions(lake)
    asked = with_page_keys(lake, pl.DataFrame(_targets(targets, as_domain)))
    for target, page_key in asked.select("target", "page_key").iter_rows():
        if scope not in (scopes := stored.filter(page_key=page_key)["collection"].sort().to_list()):
            options = [f"with --collection {name}" if name != EVERY_COLLECTION else "without it" for name in scopes]
            advice = f"Undo it {' or '.join(options)}." if scopes else "`groundswell review decisions` lists them."
            raise InputError(f"There is no decision on {target} for {scope_in_words(scope)}. {advice}")
    undone = stored.filter(collection=scope).join(asked, on="page_key", how="semi")
    StoreTable(lake, "decisions").delete(undone.with_columns(target_key="stored_key"))
    return undone.select(SHOWN)


def decisions(settings: Settings, *, collection: str | None = None) -> pl.DataFrame:
    """Oldest first. With a `collection`, those that apply to it."""
    lake = open_for_reading(settings)
    rows = read_table(lake, "decisions").select("decided_at", *SHOWN)
    scope = scope_of(collection, collection_names(lake))
    return rows if scope == EVERY_COLLECTION else rows.filter(pl.col("collection").is_in([scope, EVERY_COLLECTION]))


def collection_names(lake: Lake) -> list[str]:
    """With those that were opened and not yet computed."""
    return sorted({name for table in ("openings", "collections") for name in read_table(lake, table)["collection"]})


def scope_of(collection: str | None, known: list[str]) -> str:
    if collection is None or collection in (EVERY_COLLECTION, NO_COLLECTION):
        return EVERY_COLLECTION
    if name := {name.casefold(): name for name in known}.get(collection.casefold()):
        return name
    raise InputError(f"There is no collection {collection[:100]!r}. {suggestion(collection, known)}")


def scope_in_words(scope: str) -> str:
    return "all collections" if scope == EVERY_COLLECTION else f"'{scope}'"


def _targets(texts: str | Iterable[str], as_domain: bool) -> list[Target]:
    targets = [target_of(text, as_domain=as_domain) for text in ([texts] if isinstance(texts, str) else texts)]
    if not targets:
        raise InputError("Name at least one URL or domain.")
    return targets


def _row(word: str, target: Target, scope: str, note: str | None) -> Row:
    if (decision := SPELLINGS.get(word.casefold())) is None:
        raise InputError(f"{word[:40]!r} is not a decision. {suggestion(word.casefold(), PAST_TENSE)}")
    return {"decision": decision, **asdict(target), "collection": scope, "note": note}


def _record(lake: Lake, rows: list[Row]) -> pl.DataFrame:
    terms = contract("decisions")
    made = terms.conform(pl.DataFrame(rows, infer_schema_length=None).with_columns(decided_at=datetime.now(UTC)))
    made = made.unique(terms.key, keep="first", maintain_order=True)
    if theirs := made.filter(Forgotten.of(lake).owns(made["target"]))["target"].to_list():
        raise InputError(
            f"Nothing was recorded, because these pages are a forgotten author's: {', '.join(theirs[:MOST_FAULTS])}. "
            "They stay out until `groundswell forget --lift`."
        )
    StoreTable(lake, "decisions").upsert(made)
    # An earlier release may have stored a decision on the same page under another key.
    replaced = stored_decisions(lake).filter(pl.col("stored_key") != pl.col("target_key"))
    if (replaced := replaced.join(made, on=terms.key, how="semi")).height:
        StoreTable(lake, "decisions").delete(replaced.with_columns(target_key="stored_key"))

    seeds = pl.concat(part.select("collection", "url") for part in read_current(lake, "seeds"))
    leads = redirects(lake)
    counts = matches(seeds, with_page_keys(lake, made), leads).group_by(terms.key).agg(n_seeds=pl.col("row").n_unique())
    # A domain is tried as an address that no decision on a page can match.
    url = pl.when(kind="url").then("target").otherwise("http://" + pl.col("target") + "/*")
    blocks = matches(made.with_columns(url=url), decisions_in_force(lake).filter(decision="block"), leads)
    return (
        made.with_row_index("row")
        .join(counts, on=terms.key, how="left")
        .join(blocks.group_by("row").agg(blocked_by=pl.col("target").min()), on="row", how="left")
        .sort("row")
        .select(
            *SHOWN,
            pl.col("n_seeds").fill_null(0),
            pl.when(pl.col("decision").is_in(["accept", "pin"])).then("blocked_by").alias("blocked_by"),
        )
    )
