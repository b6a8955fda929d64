"""The `groundswell` command. Each module named in COMMANDS has a `configure(parser)` and an `execute(args)`."""

import gc
import logging
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module

from groundswell.app.cli.options import add_settings_options
from groundswell.collector import collect_seldom
from groundswell.errors import GroundswellError
from groundswell.validator_host import host

COMMANDS = (
    "init",
    "run",
    "ingest",
    "undo",
    "crawl",
    "status",
    "release",
    "validate",
    "lineage",
    "settings",
    "compare",
    "show",
    "sql",
    "reading",
    "collect",
    "voices",
    "rank",
    "review",
    "serve",
    "export",
    "captured",
    "profile",
    "refind",
    "report",
    "alerts",
    "metrics",
    "forget",
    "maintain",
    "entities",
    "demo",
)
# The gate is what these would wait for longest, so it loads while they do.
GATED = ("run", "ingest", "validate", "export", "captured", "crawl", "collect", "report", "forget")
GATED_ACTIONS = {"review": {"accept", "reject", "pin", "block", "undo", "import"}, "refind": {"--save"}}
INTERRUPTED = 130


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="groundswell", description="Finds emerging topics and events in posts and news.")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"groundswell.app.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(command)
        add_settings_options(command)
        command.set_defaults(execute=module.execute)
    return parser


def program() -> int:
    """`main`, for a process of its own."""
    collect_seldom()
    host.is_beside = True
    name, words = "".join(sys.argv[1:2]), set(sys.argv[2:])
    is_gated = name in GATED or words.intersection(GATED_ACTIONS.get(name, ()))
    if is_gated and not words & {"-h", "--help", "--dry-run", "--list"}:
        host.warm_up()
    status = main()
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    # The level is the handler's, because some libraries set their own loggers to INFO.
    warnings = logging.StreamHandler()
    warnings.setLevel(logging.WARNING)
    logging.basicConfig(format="%(message)s", handlers=[warnings])
    try:
        status: int | None = args.execute(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has enough. Python would complain when it flushes stdout on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (GroundswellError, OSError) as error:
        # After an S3 outage, Polars appends the chain of its client's errors.
        print("groundswell:", str(error).partition("\n\nCaused by:")[0], file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    return status or 0
