"""Publish tonight's seed lists, in full and as a delta, for every crawler."""

import sys
from argparse import ArgumentParser, Namespace

from groundswell.app.cli.options import add_format_option, settings_from
from groundswell.errors import SettingsError


def configure(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--night", metavar="DATE", help="the date of the cut-off (default: tonight)")
    which.add_argument("--rebuild", metavar="DATE", help="write a published night again from its saved matrix")
    parser.add_argument(
        "--check", action="store_true", help="first re-check exported seeds, and look tonight's up in your archives"
    )
    add_format_option(parser)


def execute(args: Namespace) -> None:
    from groundswell.app.cli.output import print_rows
    from groundswell.curation.exports import export, rebuild

    settings = settings_from(args)
    if args.check:
        from groundswell.curation.archives.rechecks import check_seeds

        if args.rebuild is not None:
            raise SettingsError("A rebuild uses only the saved matrix, so it takes no --check.")
        print(check_seeds(settings, args.night), file=sys.stderr)
    made = export(settings, args.night) if args.rebuild is None else rebuild(settings, args.rebuild)
    if (counts := made.collections()).height or args.format != "table":
        print_rows(counts, args.format)
        sys.stdout.flush()
    print(made.describe(), file=sys.stderr)
