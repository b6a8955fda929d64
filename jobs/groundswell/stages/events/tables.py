"""Joins what a replay found with the published rows that it leaves standing."""

from itertools import chain

import polars as pl

from groundswell.lake.contracts import contract
from groundswell.lake.gates import evidence
from groundswell.lake.packing import pack
from groundswell.lake.posts import KEY
from groundswell.lake.query.tables import table_files
from groundswell.lake.results import ResultTable, draft_writer, read_results
from groundswell.lake.seal import read_seal
from groundswell.runtime.engines import Engine
from groundswell.runtime.publishing import Computed, Move
from groundswell.stages.events.checkpoints import boundaries, spare_aliases, tracked_posts
from groundswell.stages.events.history import history
from groundswell.stages.events.members import revised_members
from groundswell.stages.events.replay import Replay
from groundswell.stages.events.slices import drafted
from groundswell.text.counts import counted
from groundswell.times import ALL_TIME, EPOCH, Period, midnight

EVENT_ID, WINDOW = pl.col("event_id"), pl.col("window_start")


def revised_tables(replay: Replay, engine: Engine) -> Computed:
    lake, folder, (read, written) = replay.stream.lake, replay.folder, _reach(replay)
    periods = {"events": ALL_TIME, "event_history": read, "event_topics": written, "topics": written}
    old = {name: read_results(name, ResultTable(lake, name).files(period)) for name, period in periods.items()}
    old["event_aliases"] = read_results("event_aliases", table_files(lake, "event_aliases"))
    cited_ids = pl.concat([old["topics"]["post_ids"], old["events"]["post_ids"]]).explode().unique()
    members = revised_members(replay, read, written, cited_ids, engine)
    tables, drafts = dict[str, pl.DataFrame](), dict[str, list[Move]]()
    # Each table is written while the next is made.
    with draft_writer() as write:

        def draft(name: str, rows: pl.DataFrame, before: pl.DataFrame) -> None:
            tables[name], drafts[name] = rows, list(drafted(lake, name, rows, before, folder, write))

        draft("event_topics", _topics(old["topics"], members.cited), old["event_topics"])
        kept = old["event_history"].filter(~replay.period.holds(WINDOW))
        rises = pl.concat([kept, history(replay.stream, replay.tracker, members.shortlist, engine)])
        draft("event_history", *(rows.filter(written.holds(WINDOW)) for rows in (rises, old["event_history"])))
        draft("events", events := _events(replay, old["events"], members.counts, rises), old["events"])
        aliases = _aliases(old["event_aliases"], old["events"], events, members.cited)
        draft("event_aliases", aliases, old["event_aliases"])
        if aliases.height:
            write(aliases, folder / "aliases.spare")
    moves = [*drafts.pop("event_aliases"), *members.moves, *chain(*drafts.values()), *_checkpoints(replay)]
    moves.append(Move.of(spare_aliases(lake), folder / "aliases.spare"))
    proofs = {name: [evidence(name, rows, whole=True)] for name, rows in tables.items()} | {
        "event_posts": members.evidence
    }
    joined = tables["event_topics"].group_by(WINDOW).agg(n_topics=pl.len())
    rows = replay.plan.ledger_rows(replay.windows).join(joined, on="window_start", how="left", maintain_order="left")
    rows = rows.with_columns(pl.col("n_topics").fill_null(0))
    summary = _summary(replay, events)
    return Computed(replay.stream, folder, rows, proofs, moves, summary, starts_anew=replay.start is None)


def _reach(replay: Replay) -> tuple[Period, Period]:
    """The days to read, and those that may change.

    A claim reaches back a day, and an inherited event's facts come from all its posts.
    """
    seal = read_seal(replay.stream.lake)
    if replay.start is None:
        return (unsealed := Period(seal.before if seal else None)), unsealed
    reach = replay.start - replay.tracker.day - replay.grid.span
    far, near = (
        midnight(replay.grid.start_time(step).date()) for step in (min([reach, *replay.inherited.values()]), reach)
    )
    return Period(far), Period(max(near, seal.before) if seal else near)


def _checkpoints(replay: Replay) -> list[Move]:
    """The one that it started from is needed again after a crash."""
    checkpoints, windows = replay.plan.checkpoints, replay.plan.windows["window"]
    kept = set() if replay.start is None else set(checkpoints.up_to(replay.start))
    if replay.stop is not None:
        kept |= {window for window in checkpoints.up_to(windows[-1] + 1) if window > replay.stop}
    wanted = {replay.start, *boundaries(windows[-1] + 1)} if replay.windows.height else kept
    (draft := replay.folder / "fingerprints").write_bytes(pack(replay.fingerprints))
    return [*checkpoints.replaced(kept & wanted, replay.checkpoints), Move(tracked_posts(replay.stream.lake), draft)]


def _events(replay: Replay, old: pl.DataFrame, counts: pl.DataFrame, rises: pl.DataFrame) -> pl.DataFrame:
    touched = [subject for subject in replay.subjects if subject not in replay.carried_on]
    is_touched, is_carried_on, is_live = (
        EVENT_ID.is_in([subject.event_id for subject in subjects])
        for subjects in (touched, replay.carried_on, replay.tracker.state.subjects)
    )
    latest = replay.plan.windows["window_start"][-1] if replay.plan.windows.height else EPOCH
    judged = rises.filter(is_touched).sort(WINDOW).group_by(EVENT_ID).agg(pl.all().last(), opened_at=WINDOW.first())
    fresh = judged.join(_sizes(counts), on="event_id").with_columns(
        last_seen=pl.max_horizontal("last_seen", "opened_at"),
        opened_by=pl.lit("posts"),
        state=pl.when(~is_live)
        .then(pl.lit("over"))
        .when(pl.col("peak") == latest)
        .then(pl.lit("rising"))
        .otherwise(pl.lit("fading")),
    )
    kept = old.filter(~is_touched, is_carried_on | ~replay.period.holds(pl.col("opened_at")))
    rows = pl.concat([kept, contract("events").conform(fresh)])
    survivors = [(gone, subject.event_id) for subject in touched for gone in subject.absorbed]
    is_absorbed = EVENT_ID.is_in([gone for subject in replay.carried_on for gone in subject.absorbed])
    survivors += old.filter(is_absorbed)["event_id", "merged_into"].rows()
    merges = [(each.event_id, replay.grid.start_time(each.merged)) for each in touched if each.merged is not None]
    for name, pairs in (("merged_into", survivors), ("merged_at", merges)):
        rows = rows.update(pl.DataFrame(pairs, rows.select("event_id", name).schema, orient="row"), on="event_id")
    return rows


def _sizes(counts: pl.DataFrame) -> pl.DataFrame:
    return counts.group_by("event_id").agg(
        onset=WINDOW.min(),
        peak=WINDOW.sort_by("len", WINDOW).last(),
        last_seen=WINDOW.max(),
        n_posts=pl.col("len").sum(),
    )


def _summary(replay: Replay, events: pl.DataFrame) -> str:
    events = events.filter(pl.col("merged_into").is_null())
    n_live, opened = (events["state"] != "over").sum(), events.filter(replay.period.holds(pl.col("opened_at")))
    n_windows = replay.windows.filter(replay.period.holds(WINDOW)).height
    n_other = (opened["kind"] != "news").sum()
    other = f", of which {n_other:,} not news" * bool(n_other)
    return f"{opened.height:,} opened in {counted(n_windows, 'window')}{other}; {n_live:,} going on."


def _topics(topics: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    owners = _owners(topics, ["topic_id"], members).join(topics, on="topic_id")
    return contract("event_topics").conform(owners.with_columns(linked_by=pl.lit("posts")))


def _aliases(known: pl.DataFrame, old: pl.DataFrame, events: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    """An id that a replay has done away with leads to the event that now has its typical posts."""
    is_there = pl.col("old_id").is_in(events["event_id"].implode())
    gone = old.rename({"event_id": "old_id"}).filter(~is_there)
    fresh = _owners(gone, ["old_id"], members)
    moved = pl.col("event_id").replace(fresh["old_id"], fresh["event_id"])
    aliases = pl.concat([fresh, known.with_columns(moved)])
    return aliases.filter(~is_there).unique("old_id", keep="first").sort("old_id")


def _owners(samples: pl.DataFrame, key: list[str], members: pl.DataFrame) -> pl.DataFrame:
    """For each row, the event that has most of its `post_ids`, if that is half of them."""
    cited = samples.select(*key, size=pl.col("post_ids").list.len(), id="post_ids", source="post_sources").explode(KEY)
    shared = cited.join(members, on=KEY).group_by(*key, "event_id", "size").agg(pl.len(), pl.col("joined_at").min())
    shared = shared.filter(2 * pl.col("len") >= pl.col("size"))
    return (
        shared.sort(-pl.col("len").cast(int), "joined_at", "event_id")
        .unique(key, keep="first")
        .select(*key, "event_id")
    )
