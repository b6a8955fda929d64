"""Records, removes and takes back decisions. A call stores all of its decisions, or none."""

from collections.abc import Iterable
from datetime import datetime
from os import PathLike
from pathlib import Path

import polars as pl

from groundswell.config import Settings
from groundswell.curation.review.changes import (
    CHANGE_ID,
    ID_FORMAT,
    KEY,
    Change,
    Record,
    change_id,
    change_time,
    changing,
)
from groundswell.curation.review.conflicts import ConflictError, IfNewer, overruled
from groundswell.curation.review.merges import IS_PAGE_PIN, merge_spans, predate_a_merge
from groundswell.curation.review.sheets import filled_rows
from groundswell.curation.review.targets import Target, target_of
from groundswell.curation.review.verdicts import (
    EVERY_COLLECTION,
    KEEPS_OUT,
    NO_COLLECTION,
    TARGET,
    as_seeds,
    decisions_in_force,
    matches,
    redirects,
    with_page_keys,
)
from groundswell.curation.review.wording import PAST_TENSE, change_in_words, scope_in_words
from groundswell.errors import InputError, suggestion
from groundswell.lake import Lake
from groundswell.lake.forgotten import Forgotten
from groundswell.lake.query.tables import open_for_reading, read_current, read_table
from groundswell.stages.collections.changes import TABLE as CHANGES
from groundswell.stages.collections.changes import read_curated, wholes_of
from groundswell.times import EPOCH

SPELLINGS = (
    {word: decision for decision, past in PAST_TENSE.items() for word in (decision, past)}
    | dict.fromkeys(["yes", "y"], "accept")
    | dict.fromkeys(["no", "n"], "reject")
)
MOST_FAULTS = 20
SHOWN = ("decision", "kind", "target", "collection", "note")
LAST = "last"
ASKED = dict.fromkeys(["decision", *TARGET, "collection", "note"], pl.String) | {"seen": pl.Datetime("us", "UTC")}

Row = dict[str, object]


def decide(
    settings: Settings,
    decision: str,
    targets: str | Iterable[str],
    *,
    collection: str | None = None,
    as_domain: bool = False,
    note: str | None = None,
    curator: str | None = None,
) -> pl.DataFrame:
    """Accepts, rejects, pins or blocks each URL or domain, in place of any decision on it for that collection.

    Returns the decisions, each with the `n_seeds` it bears on now and, if a block beats it, `blocked_by`.
    """
    lake = open_for_reading(settings)
    scope = scope_of(collection, collection_names(lake))
    rows = [asking(decision, target, scope, note) for target in _targets(targets, as_domain)]
    return _with_effects(lake, record(lake, rows, curator))


def import_sheet(
    settings: Settings,
    file: str | PathLike[str],
    *,
    collection: str | None = None,
    curator: str | None = None,
    newer: IfNewer = "stop",
) -> pl.DataFrame:
    """As `decide`, for each filled-in row of a CSV, ODS or Excel file. `collection` is for rows that name none.

    A block is for all collections: the row's own is only where the curator saw the seed. A row with no `as_of` may be
    of any age, so every other decision counts as newer.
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
            seen = change_time(cells["as_of"]) if "as_of" in cells else EPOCH
            row = asking(cells["decision"], target, scope, cells.get("note"), seen)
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
    return _with_effects(lake, record(lake, [row for _, row in rows.values()], curator, newer))


def undo(
    settings: Settings,
    targets: str | Iterable[str],
    *,
    collection: str | None = None,
    as_domain: bool = False,
    curator: str | None = None,
    seen: datetime | None = None,
) -> pl.DataFrame:
    """Removes the decisions made for `collection`, or those made for all collections, and returns them.

    In place of targets, `last` or the id of a change takes that back, as `take_back` does.
    """
    lake, texts = open_for_reading(settings), [targets] if isinstance(targets, str) else list(targets)
    if len(texts) == 1 and (texts[0] == LAST or CHANGE_ID.fullmatch(texts[0])):
        return take_back(lake, None if texts[0] == LAST else change_time(texts[0]), curator)
    scope = scope_of(collection, collection_names(lake))
    asked = with_page_keys(lake, pl.DataFrame(_targets(texts, as_domain)))
    with changing(lake, curator) as change:
        stored = change.before.standing
        for target, page_key in asked.select("target", "page_key").iter_rows():
            if scope not in (scopes := stored.filter(page_key=page_key)["collection"].sort().to_list()):
                options = [f"with --collection {name}" if name != EVERY_COLLECTION else "without it" for name in scopes]
                advice = f"Undo it {' or '.join(options)}." if scopes else "`groundswell review decisions` lists them."
                raise InputError(f"There is no decision on {target} for {scope_in_words(scope)}. {advice}")
        undone = stored.filter(collection=scope).join(asked, on="page_key", how="semi")
        if seen and (newer := undone.filter(pl.col("decided_at") > seen).to_dicts()):
            raise InputError(f"Nothing was removed, because it was decided again: {change_in_words(newer[0])}.")
        change.apply(undone.clear(), undone)
    return undone.select(SHOWN)


def take_back(lake: Lake, time: datetime | None, curator: str | None) -> pl.DataFrame:
    """Puts back what stood before a change, by default the curator's last. A target that was decided again is left.

    Returns the change's rows, each with what is `restored`, and whether it `is_undone`.
    """
    with changing(lake, curator) as change:
        history = change.before.history().with_columns(is_undone=pl.col("decided_at") == pl.max("decided_at").over(KEY))
        own = history.filter(curator=change.curator)["decided_at"]
        if time is None and own.is_empty():
            raise InputError(f"{change.curator} has changed no decision. `groundswell review history` lists them.")
        rows = history.filter(decided_at=time or own[-1])
        if rows.is_empty():
            raise InputError("There is no such change. `groundswell review history` lists them.")
        time = rows["decided_at"][0]
        restored = change.before.past.filter(ended_at=time).join(rows.filter("is_undone"), on=KEY, how="semi")
        if (wider := predate_a_merge(restored.filter(~KEEPS_OUT, ~IS_PAGE_PIN), merge_spans(lake))).height:
            raise InputError(
                f"Nothing was undone, because {wider['target'][0]} was let in before a merge, and would now be let in "
                "for the merged collection too. Decide on it again, or remove its decision."
            )
        restored = restored.unique(KEY).with_columns(seen=time, change=pl.lit(change_id(change.time)))
        # What comes back must not overrule a later decision on its site, or for all collections.
        allowed = _without_conflicts(change, restored, "keep")
        left = restored.join(allowed, on=KEY, how="anti")
        rows = rows.with_columns(pl.col("is_undone") & ~pl.struct(KEY).is_in(left.select(KEY).to_struct().implode()))
        if (undone := rows.filter("is_undone")).is_empty():
            raise InputError("Nothing was undone, because all of it was decided again since. The history says by whom.")
        change.apply(allowed, undone)
    return rows.select(*SHOWN, "is_undone", restored="was")


def decisions(settings: Settings, *, collection: str | None = None) -> pl.DataFrame:
    """Oldest first. With a `collection`, those that apply to it."""
    lake = open_for_reading(settings)
    return _applying(lake, read_table(lake, "decisions"), collection).select("decided_at", "curator", *SHOWN)


def history(
    settings: Settings, targets: Iterable[str] = (), *, collection: str | None = None, as_domain: bool = False
) -> pl.DataFrame:
    """What each change did, oldest first: to all targets, or to these. `decision` is null after a removal."""
    lake = open_for_reading(settings)
    rows = _applying(lake, Record.of(lake).history(), collection)
    if texts := list(targets):
        rows = rows.join(with_page_keys(lake, pl.DataFrame(_targets(texts, as_domain))), on="page_key", how="semi")
    change = pl.col("decided_at").dt.strftime(ID_FORMAT.replace("%f", "%6f")).alias("change")
    return rows.select(change, "decided_at", "curator", "was", *SHOWN)


def collection_names(lake: Lake) -> list[str]:
    """With those that were opened and not yet computed."""
    return sorted(
        {name for table in ("openings", "collections", CHANGES) for name in read_table(lake, table)["collection"]}
    )


def scope_of(collection: str | None, known: list[str]) -> str:
    if collection is None or collection in (EVERY_COLLECTION, NO_COLLECTION):
        return EVERY_COLLECTION
    if name := {name.casefold(): name for name in known}.get(collection.casefold()):
        return name
    raise InputError(f"There is no collection {collection[:100]!r}. {suggestion(collection, known)}")


def asking(word: str, target: Target, scope: str, note: str | None, seen: datetime | None = None) -> Row:
    """`seen` is the last change that the curator's page or sheet knew of. Without it, the decision is made now."""
    if (decision := SPELLINGS.get(word.casefold())) is None:
        raise InputError(f"{word[:40]!r} is not a decision. {suggestion(word.casefold(), PAST_TENSE)}")
    return {"decision": decision, **vars(target), "collection": scope, "note": note, "seen": seen}


def record(lake: Lake, rows: list[Row], curator: str | None, newer: IfNewer = "stop") -> pl.DataFrame:
    """Returns those that stand now, each with the id of the `change` that made it, or null if it stood already."""
    asked = pl.DataFrame(rows, ASKED).unique(KEY, keep="first", maintain_order=True)
    if theirs := asked.filter(Forgotten.of(lake).owns(asked["target"]))["target"].to_list():
        raise InputError(
            f"Nothing was recorded, because these pages are a forgotten author's: {', '.join(theirs[:MOST_FAULTS])}. "
            "They stay out until `groundswell forget --lift`."
        )
    with changing(lake, curator) as change:
        # To repeat a decision on a merged list extends it to the parts.
        narrower = predate_a_merge(change.before.standing, merge_spans(lake))
        before = change.before.standing.join(narrower, on=KEY, how="anti")
        before = before.select(*KEY, was="decision", noted="note").unique(KEY)
        is_repeated = pl.col("decision").eq_missing(pl.col("was"))
        is_same = is_repeated & pl.coalesce("note", "noted").eq_missing(pl.col("noted"))
        asked = asked.join(before, on=KEY, how="left", maintain_order="left")
        asked = asked.with_columns(change=pl.when(~is_same).then(pl.lit(change_id(change.time))))
        asked = _without_conflicts(change, asked, newer)
        change.apply(asked.drop_nulls("change"), asked.clear())
    return asked


def _without_conflicts(change: Change, asked: pl.DataFrame, newer: IfNewer) -> pl.DataFrame:
    if newer == "replace" or not (asked["seen"] < change.before.latest).any():
        return asked
    # What stands already overrules nothing.
    dated = asked.with_columns(seen=pl.when(pl.col("change").is_not_null()).then("seen").otherwise(change.time))
    found = overruled(dated, change.before, redirects(change.lake), wholes_of(read_curated(change.lake)))
    others = asked.filter(~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(found["row"].implode()))
    if found.height and newer != "keep":
        raise ConflictError(found, others.height)
    return others


def _applying(lake: Lake, rows: pl.DataFrame, collection: str | None) -> pl.DataFrame:
    scope = scope_of(collection, collection_names(lake))
    return rows if scope == EVERY_COLLECTION else rows.filter(pl.col("collection").is_in([scope, EVERY_COLLECTION]))


def _targets(texts: str | Iterable[str], as_domain: bool) -> list[Target]:
    targets = [target_of(text, as_domain=as_domain) for text in ([texts] if isinstance(texts, str) else texts)]
    if not targets:
        raise InputError("Name at least one URL or domain.")
    return targets


def _with_effects(lake: Lake, made: pl.DataFrame) -> pl.DataFrame:
    seeds = pl.concat(part.select("collection", "url") for part in read_current(lake, "seeds"))
    leads = redirects(lake)
    counts = matches(seeds, with_page_keys(lake, made), leads).group_by(KEY).agg(n_seeds=pl.col("row").n_unique())
    blocks = matches(as_seeds(made), decisions_in_force(lake).filter(decision="block"), leads)
    return (
        made.with_row_index("row")
        .join(counts, on=KEY, how="left")
        .join(blocks.group_by("row").agg(blocked_by=pl.col("target").min()), on="row", how="left")
        .sort("row")
        .select(
            *SHOWN,
            pl.col("n_seeds").fill_null(0),
            pl.when(pl.col("decision").is_in(["accept", "pin"])).then("blocked_by").alias("blocked_by"),
            "change",
        )
    )
