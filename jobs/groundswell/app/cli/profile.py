"""Describe collections, lists of links, WARC or WACZ files, and compare them."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial

from groundswell.app.cli.ingest import add_map_option, parse_mapping
from groundswell.app.cli.options import add_format_option, settings_from


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "collections",
        metavar="COLLECTION",
        nargs="*",
        help="a collection's name, a list of links, a WARC or WACZ, or a folder of them (default: the lake's)",
    )
    parser.add_argument(
        "--show",
        choices=["profiles", "distances", "counts", "classes"],
        default="profiles",
        help="a row for each (default); for each pair; for each top phrase, host and day; or for each post class",
    )
    parser.add_argument(
        "--fetch", action="store_true", help="read a list's pages from the web, and ask the archives in the settings"
    )
    add_map_option(parser)
    add_format_option(parser)


def execute(args: Namespace) -> None:
    from groundswell.app.cli.output import print_rows
    from groundswell.app.cli.profile_view import print_profiles
    from groundswell.curation.profiling.standalone import profile
    from groundswell.errors import InputError

    report = partial(print, file=sys.stderr)
    found = profile(
        args.collections, settings_from(args), fetch=args.fetch, mapping=parse_mapping(args.map), report=report
    )
    if args.show == "distances" and found.profiles.height < 2:
        raise InputError("A distance needs two collections.")
    if args.show == "classes" and found.profiles["date"].has_nulls():
        raise InputError("Only the lake's collections have post classes, since those come from their posts.")
    if args.show == "profiles" and args.format == "table":
        print_profiles(found)
    else:
        name = {"counts": "profile_counts", "classes": "post_classes"}.get(args.show, args.show)
        print_rows(getattr(found, name), args.format)
