"""Remove an author from every stream and from the disk, and keep them out."""

import sys
from argparse import ArgumentParser, Namespace

from groundswell.app.cli.maintain import add_change_log_options, print_change_log
from groundswell.app.cli.options import settings_from

KEPT_OUT = "Forgotten, and kept out from now on. Other people's posts that mention or answer them stay as written."


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("authors", metavar="AUTHOR", nargs="*", help="a handle, with or without @, or a profile's URL")
    parser.add_argument("--source", metavar="SOURCE", help="only at this `source` of posts (default: at all)")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--list", action="store_true", help="list the forgotten, or tell which of these authors are")
    instead.add_argument("--lift", action="store_true", help="let these authors be stored again")
    add_change_log_options(parser)


def execute(args: Namespace) -> int:
    from groundswell.app.cli.output import print_rows
    from groundswell.errors import SettingsError
    from groundswell.ops.maintenance import forget, forgotten_authors, lift

    if args.stream:
        raise SettingsError("An author is forgotten in every stream, so `forget` takes no --stream.")
    settings = settings_from(args)
    if args.list:
        print_rows(forgotten_authors(settings, args.authors, args.source), args.format)
    elif args.lift:
        print_rows(lift(settings, args.authors, args.source, dry_run=args.dry_run), args.format)
        print("This was a dry run." if args.dry_run else "Lifted. What was erased does not come back.", file=sys.stderr)
    else:
        change_log = forget(settings, args.authors, args.source, dry_run=args.dry_run, engine_name=args.engine)
        return print_change_log(change_log, args.format, KEPT_OUT)
    return 0
