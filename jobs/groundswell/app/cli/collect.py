"""Open a collection by hand, add a list of links to one, or close one."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from groundswell.app.cli.options import settings_from


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="the collection's permanent name")
    parser.add_argument(
        "--query", metavar="TEXT", help='words that its posts have; OR, -word and "a phrase" work (default: every post)'
    )
    parser.add_argument("--since", metavar="TIME", help="when its event began, ISO 8601 (default: its first post)")
    parser.add_argument("--area", metavar="GEOJSON", help="where it happened: a file of polygons, or their JSON")
    parser.add_argument(
        "--links", metavar="FILE", type=Path, help="add your own links: one a line, or a table with a url column"
    )
    parser.add_argument("--close", action="store_true", help="take no more posts and fetch no more links")


def execute(args: Namespace) -> None:
    from groundswell.curation.collecting import collect

    options = {name: getattr(args, name) for name in ("query", "since", "area", "links", "close")}
    collect(settings_from(args), args.name, **options, say=partial(print, file=sys.stderr))
