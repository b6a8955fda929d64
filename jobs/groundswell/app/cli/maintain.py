"""Erase what was deleted or forgotten, expire old data, compact tables and remove replaced files."""

import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from groundswell.app.cli.options import add_engine_option, add_format_option, settings_from

if TYPE_CHECKING:
    from groundswell.ops.maintenance import ChangeLog


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "It covers every stream, unless --stream names one."
    add_change_log_options(parser)
    parser.add_argument("--now", action="store_true", help="nothing else is using the lake, so wait for no reader")


def execute(args: Namespace) -> int:
    from groundswell.ops.maintenance import maintain

    change_log = maintain(
        settings_from(args), args.stream, dry_run=args.dry_run, at_once=args.now, engine_name=args.engine
    )
    return print_change_log(change_log, args.format, "Done.")


def add_change_log_options(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="only list what would go; csv and jsonl name each file")
    add_format_option(parser)
    add_engine_option(parser)


def print_change_log(change_log: "ChangeLog", form: str, success: str) -> int:
    import polars as pl

    from groundswell.app.cli.output import print_rows, printable

    rows = change_log.summary() if form == "table" else change_log.chores()
    if rows.height or form != "table":
        print_rows(rows, form)
    ending = "This was a dry run, and nothing has changed." if change_log.dry_run else success
    if not rows.height and ending == "Done.":
        ending = "There was nothing to do."
    # Remarks hold names and addresses from posts.
    remarks = pl.select(printable(pl.lit(pl.Series(change_log.remarks, dtype=pl.String)), limit=2000)).to_series()
    failures = [f"groundswell: {error}" for error in change_log.errors]
    print(*remarks, *(failures or [ending]), sep="\n", file=sys.stderr)
    return 1 if failures else 0
