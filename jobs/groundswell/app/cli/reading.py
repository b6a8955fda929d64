"""Print the first stories that wait to be read, as rows or an Atom feed."""

import sys
from argparse import ArgumentParser, Namespace

from groundswell.app.cli.options import settings_from


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--order",
        choices=["citations", "arrival", "fair"],
        default="citations",
        help="most cited first (default); oldest first; or the most cited in turn with those past --max-wait",
    )
    parser.add_argument("--max-wait", metavar="DURATION", default="6h", help="for --order fair (default: 6h)")
    parser.add_argument("--take", metavar="N", type=int, help="print only the first N, and remove them from the queue")
    parser.add_argument("--format", choices=["table", "jsonl", "csv", "atom"], default="table", help="how to print")


def execute(args: Namespace) -> None:
    import polars as pl

    from groundswell.app.cli.output import TABLE_ROWS, print_rows
    from groundswell.config.section import parse_duration
    from groundswell.errors import SettingsError
    from groundswell.lake.query.tables import open_for_reading
    from groundswell.lake.streams import Stream
    from groundswell.stages.stories.atom import atom_feed
    from groundswell.stages.stories.reading import computed_until, mark_read, reading_list, with_follow_ups

    try:
        max_wait = parse_duration(args.max_wait)
    except ValueError as error:
        raise SettingsError(f"--max-wait: {error}.") from None
    most = TABLE_ROWS if args.format == "table" else sys.maxsize
    if args.take is not None and not 1 <= args.take <= most:
        raise SettingsError(f"--take needs a number from 1, and a table shows at most {TABLE_ROWS} stories.")
    settings = settings_from(args)
    open_for_reading(settings)
    stream = Stream.as_pinned(settings)
    stories = reading_list(stream, args.order, max_wait)[: args.take]
    if args.format == "atom":
        sys.stdout.buffer.write(atom_feed(stories, stream.lake.stream, computed_until(stream)))
    elif args.format == "table":
        shown = with_follow_ups(stream, stories).with_columns(story=pl.coalesce("title", "text", "id"))
        print_rows(shown.select("created_at", "n_citations", "source", "story", "followed_by"), "table")
    else:
        print_rows(stories, args.format)
    if args.take:
        # A story counts as read only once it has been delivered.
        sys.stdout.flush()
        mark_read(stream, stories)
