"""Write or refresh the static site in the lake's report folder."""

import sys
from argparse import ArgumentParser, Namespace

from groundswell.app.cli.options import settings_from


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--rebuild", action="store_true", help="make every page again, not only those that are due")


def execute(args: Namespace) -> None:
    from groundswell.report import write_report

    report = write_report(settings_from(args), rebuild=args.rebuild)
    print(report.describe(), file=sys.stderr)
    print(report.index)
