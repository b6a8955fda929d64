"""Read your crawl's WARC, WACZ or CDX files, say which seeds it got, and put the misses in the next delta."""

import sys
from argparse import ArgumentParser, Namespace

from groundswell.app.cli.options import add_format_option, settings_from


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="WARC, ARC, WACZ, CDX or CDXJ files, or folders of them"
    )
    parser.add_argument("--night", metavar="DATE", help="the night that was crawled (default: told from the files)")
    parser.add_argument("--collection", metavar="NAME", help="only this collection's list was crawled")
    parser.add_argument("--full", action="store_true", help="the full list was crawled (default: told from the files)")
    add_format_option(parser)


def execute(args: Namespace) -> None:
    from groundswell.app.cli.output import print_rows
    from groundswell.curation.archives.captured import captured

    found = captured(settings_from(args), args.files, night=args.night, collection=args.collection, full=args.full)
    print_rows(found.seeds, args.format)
    sys.stdout.flush()
    print(found.describe(), file=sys.stderr)
