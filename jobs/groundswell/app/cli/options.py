"""Options that commands share, and the settings they add up to."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from groundswell.config import Settings


def add_settings_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("settings")
    group.add_argument("--lake", metavar="PATH", help="a folder, or s3://BUCKET/PREFIX (default: lake)")
    group.add_argument("--stream", metavar="NAME", help="keeps unrelated corpora apart (default: main)")
    group.add_argument("--config", metavar="FILE", help="settings file (default: groundswell.toml, if there is one)")
    group.add_argument("--set", metavar="KEY=VALUE", action="append", default=[], help="one setting; may be repeated")


def add_format_option(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=["table", "jsonl", "csv"], default="table", help="how rows are printed")


def add_range_options(parser: ArgumentParser) -> None:
    parser.add_argument("--from", dest="start", metavar="TIME", help="ISO 8601, inclusive; UTC unless it has an offset")
    parser.add_argument("--to", dest="end", metavar="TIME", help="ISO 8601, exclusive")


def add_engine_option(parser: ArgumentParser) -> None:
    parser.add_argument("--engine", choices=["local", "spark"], default="local", help="where to compute")


def settings_from(args: Namespace) -> "Settings":
    from groundswell.config.loading import load_settings, parse_override

    named = {"lake.path": args.lake, "stream": args.stream}
    overrides = dict(map(parse_override, args.set)) | {key: value for key, value in named.items() if value is not None}
    return load_settings(args.config, overrides)
