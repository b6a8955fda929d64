"""Show each source's state, last success, lag, volume and errors, and what the gates have stopped."""

import sys
from argparse import ArgumentParser, Namespace

from groundswell.app.cli.options import add_format_option, settings_from


def configure(parser: ArgumentParser) -> None:
    add_format_option(parser)


def execute(args: Namespace) -> None:
    from groundswell.app.cli.output import print_rows
    from groundswell.crawl import status
    from groundswell.curation.findings.stops import stopped_by_gates
    from groundswell.sources.health import why_withheld

    settings = settings_from(args)
    rows = status(settings)
    if rows.is_empty():
        print("No source is configured. `groundswell init` writes a file to start from.", file=sys.stderr)
    elif args.format != "table":
        print_rows(rows, args.format)
    else:
        # A message is a sentence or two, which a column would cut short.
        print_rows(rows.drop("error"), args.format)
        for row in rows.iter_rows(named=True):
            for remark in filter(None, (row["error"], why_withheld(row["posts_24h"], row["withheld_24h"]))):
                print(f"{row['source']}: {remark}")
    for remark in stopped_by_gates(settings):
        print(remark, file=sys.stdout if args.format == "table" else sys.stderr)
