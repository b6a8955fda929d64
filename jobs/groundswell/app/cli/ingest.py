"""Store the posts in files or folders."""

import sys
from argparse import ArgumentParser, Namespace

from groundswell.app.cli.options import add_engine_option, settings_from
from groundswell.errors import SettingsError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="CSV, JSON, Parquet and more; compressed; or a folder")
    add_map_option(parser)
    add_engine_option(parser)


def add_map_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--map",
        metavar="FIELD=COLUMN",
        action="append",
        default=[],
        help="the column that holds a field, such as text=Message or author=user.name; may be repeated",
    )


def parse_mapping(pairs: list[str]) -> dict[str, str]:
    mapping = {}
    for pair in pairs:
        field, equals, column = pair.partition("=")
        if not equals:
            raise SettingsError(f"--map takes FIELD=COLUMN, such as text=Message, not '{pair}'.")
        mapping[field.strip()] = column.strip()
    return mapping


def execute(args: Namespace) -> None:
    from groundswell.ingest import ingest
    from groundswell.runtime.engines import open_engine

    settings = settings_from(args)
    summary = ingest(args.files, settings, mapping=parse_mapping(args.map), engine=open_engine(args.engine, settings))
    print(summary.describe(), file=sys.stderr)
