"""Run a DuckDB query over the lake's tables."""

from argparse import ArgumentParser, Namespace

from groundswell.app.cli.options import add_format_option, settings_from


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("query", help="such as: SELECT window_start, label FROM topics WHERE rank = 1")
    add_format_option(parser)


def execute(args: Namespace) -> None:
    from groundswell.app.cli.output import print_rows
    from groundswell.lake.query.sql import query_parts

    print_rows(query_parts(settings_from(args), args.query), args.format)
