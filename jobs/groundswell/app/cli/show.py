"""Print a table's rows: as a table the latest, as JSON Lines or CSV all."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from groundswell.app.cli.options import add_format_option, add_range_options, settings_from

LATEST_ROWS = 24
# A terminal has no room for every column. JSON Lines and CSV have them all.
BRIEF_COLUMNS = {
    "posts": ["created_at", "source", "id", "author", "title", "text"],
    "topics": [
        "window_start",
        "rank",
        "label",
        "standing",
        "event",
        "score",
        "n_posts",
        "n_expected",
        "tags",
        "interest",
    ],
    "ledger": [
        "window_start",
        "stage",
        "state",
        "n_posts",
        "n_pairs",
        "n_topics",
        "silent_sources",
        "gate_report",
        "release_reason",
    ],
    "stories": ["created_at", "source", "id", "novelty", "is_first", "cites", "n_citations", "terms"],
    "events": ["event_id", "label", "outcome", "state", "onset", "n_posts", "query", "collection or why not"],
    "collections": ["collection", "label", "state", "query", "start", "end", "n_posts", "n_candidates"],
    "collection_posts": ["created_at", "collection", "matched_by", "author", "title", "text"],
    "candidates": ["collection", "url", "n_posts", "origins", "title", "rejected"],
    "seeds": ["collection", "rank", "score", "url", "reasons", "outside_remit"],
    "voices": ["collection", "rank", "score", "author", "n_posts"],
    "alerts": ["raised_at", "title", "detail", "sent_at"],
    "resolutions": ["tried_at", "state", "link", "url", "reason"],
    "pages": ["fetched_at", "status", "url", "title", "language"],
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("table", help="such as topics, events, pairs, posts, rejects or ledger")
    add_range_options(parser)
    parser.add_argument("--collection", metavar="NAME", help="only this collection's rows")
    parser.add_argument("--interest", metavar="TEXT", help="re-rank each window's topics by likeness to this text")
    add_format_option(parser)


def execute(args: Namespace) -> None:
    import polars as pl

    from groundswell.app.cli.output import LISTED_COLLECTIONS, TABLE_ROWS, print_rows
    from groundswell.curation.findings.outcomes import read_outcomes
    from groundswell.curation.findings.standing import read_standing
    from groundswell.lake.query.tables import has_daily_lists, open_for_reading, read_latest, read_shown, read_table
    from groundswell.lake.streams import Stream
    from groundswell.times import ALL_TIME, Period

    settings, period = settings_from(args), Period.of(args.start, args.end)
    lake, is_brief = open_for_reading(settings), args.format == "table"
    n_latest = LISTED_COLLECTIONS if args.table == "collections" else LATEST_ROWS
    if is_brief and period == ALL_TIME and args.collection is None and not has_daily_lists(args.table):
        latest, has_earlier = read_latest(lake, args.table, n_latest)
        parts: Iterator[pl.DataFrame] = iter([latest])
    else:
        parts, has_earlier = read_shown(lake, args.table, period, args.collection), False
    if is_brief and args.table == "topics":
        parts = iter([read_standing(Stream.as_pinned(settings), pl.concat(parts))])
    elif is_brief and args.table == "events":
        outcomes = read_outcomes(Stream.as_pinned(settings))
        told = outcomes.select("event_id", "outcome", pl.coalesce("collection", "why").alias("collection or why not"))
        parts = (part.join(told, on="event_id", maintain_order="left") for part in parts)
    elif is_brief and args.table == "collections":
        merged = pl.format("part of {}", "part_of").fill_null(pl.col("state"))
        state = pl.when(pl.col("dismissed_at").is_null()).then(merged).otherwise(pl.lit("dismissed"))
        parts = (part.with_columns(state=state) for part in parts)
    if args.table == "seeds" and settings.remit.is_set:
        from groundswell.stages.collections.remit import collection_facts, seeds_outside

        facts = collection_facts(read_table(lake, "collections"), settings.remit)
        parts = (part.with_columns(seeds_outside(part, facts, settings.remit)) for part in parts)
    if args.interest:
        from groundswell.curation.findings.highlights import by_interest

        parts = by_interest(settings, args.table, parts, args.interest)
    if is_brief and (brief := BRIEF_COLUMNS.get(args.table)):
        parts = (part.select(name for name in brief if name in part.columns) for part in parts)
    print_rows(parts, args.format, max(n_latest, TABLE_ROWS))
    if has_earlier:
        print("These are the latest rows. --from, or --format csv or jsonl, prints earlier ones.", file=sys.stderr)
