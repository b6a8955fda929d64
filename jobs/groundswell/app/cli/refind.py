"""Measure how fast links leave search results, in files or in those saved daily."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial

from groundswell.app.cli.ingest import add_map_option, parse_mapping
from groundswell.app.cli.options import add_format_option, add_range_options, settings_from

MEASURES = {
    "rates": "replacement and new-story rates (default)",
    "chance": "of finding a link again, by days since it was first seen",
    "fit": "that chance as a + b exp(-c days)",
    "transitions": "moves between pages from one day to the next",
    "overlap": "overlap and recall of each month's links in the last day's results",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        metavar="FILE",
        nargs="*",
        help="CSV, JSON or Parquet with date and url, and perhaps query, vertical, page or rank (default: the lake's)",
    )
    told = "; ".join(f"{name}: {meaning}" for name, meaning in MEASURES.items())
    parser.add_argument("--measure", choices=MEASURES, default="rates", help=told)
    parser.add_argument("--by-page", action="store_true", help="rates or chance for each page of results")
    parser.add_argument(
        "--as-published",
        action="store_true",
        help="as the thesis: a day that was not searched is a miss, and transitions are over a link's whole life",
    )
    parser.add_argument("--collection", metavar="NAME", help="only this collection's saved results")
    parser.add_argument("--save", action="store_true", help="instead, save today's results for each open collection")
    add_range_options(parser)
    add_map_option(parser)
    add_format_option(parser)


def execute(args: Namespace) -> int:
    from groundswell.app.cli.output import print_rows
    from groundswell.errors import SettingsError
    from groundswell.stages.refind.measuring import refind
    from groundswell.times import Period

    settings, report = settings_from(args), partial(print, file=sys.stderr)
    if args.save:
        from groundswell.crawl.expand.searches import save_results

        if args.files or args.collection or args.start or args.end:
            raise SettingsError("--save asks for today's results of every open collection. It takes no file or range.")
        saved = save_results(settings)
        report(saved.describe())
        return int(bool(saved.errors))
    rows = refind(
        args.files,
        settings,
        args.measure,
        by_page=args.by_page,
        as_published=args.as_published,
        collection=args.collection,
        period=Period.of(args.start, args.end),
        mapping=parse_mapping(args.map),
        report=report,
    )
    print_rows(rows, args.format)
    return 0
