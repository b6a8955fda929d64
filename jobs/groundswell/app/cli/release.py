"""List the windows that a volume check holds, or publish them with a reason."""

import sys
from argparse import ArgumentParser, Namespace

from groundswell.app.cli.options import add_engine_option, add_format_option, add_range_options, settings_from
from groundswell.text.counts import counted

BRIEF_COLUMNS = ["window_start", "n_posts", "min_posts", "max_posts", "n_usual"]


def configure(parser: ArgumentParser) -> None:
    add_range_options(parser)
    parser.add_argument("--reason", metavar="TEXT", help="why the range's posts are right; kept in the ledger")
    add_engine_option(parser)
    add_format_option(parser)


def execute(args: Namespace) -> None:
    from groundswell.app.cli.output import print_rows
    from groundswell.stages.topics.release import release
    from groundswell.times import Period

    rows = release(settings_from(args), Period.of(args.start, args.end), args.reason, args.engine)
    if args.format != "table":
        print_rows(rows, args.format)
    elif rows.height:
        print_rows(rows.select(BRIEF_COLUMNS), "table")
    windows = counted(rows.height, "window")
    if args.reason:
        remark = f"Released and published {windows}. The next `groundswell run` or hourly run updates the events."
    elif rows.height:
        remark = f"{windows} held. To release some, add --from, --to and --reason."
    else:
        remark = "No window is held."
    print(remark, file=sys.stderr)
