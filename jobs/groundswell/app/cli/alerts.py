"""Raise alerts for new events, failed gates and silent sources, in a feed and by webhook."""

import sys
from argparse import ArgumentParser, Namespace

from groundswell.app.cli.options import add_format_option, settings_from


def configure(parser: ArgumentParser) -> None:
    add_format_option(parser)


def execute(args: Namespace) -> None:
    from groundswell.app.cli.output import print_rows
    from groundswell.lake import Lake
    from groundswell.ops.monitoring.alerts import feed_file, raise_alerts

    settings = settings_from(args)
    fresh = raise_alerts(settings)
    if args.format != "table":
        print_rows(fresh, args.format)
    elif fresh.height:
        print_rows(fresh.select("title", "detail"), "table")
    print(f"New alerts: {fresh.height}. Feed: {feed_file(Lake.open(settings))}", file=sys.stderr)
